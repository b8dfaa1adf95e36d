# The Workload of Apache's SparkCluster $name is admitted.
apiVersion: kueue.x-k8s.io/v1beta2
kind: Workload
metadata:
  labels:
    spark.operator/spark-cluster-name: ($name)
status:
  +.conditions:
  - {type: QuotaReserved, status: "True"}
  - {type: Admitted, status: "True"}
