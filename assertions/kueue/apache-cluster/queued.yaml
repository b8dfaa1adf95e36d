# The Workload of Apache's SparkCluster $name waits for quota.
apiVersion: kueue.x-k8s.io/v1beta2
kind: Workload
metadata:
  labels:
    spark.operator/spark-cluster-name: ($name)
status:
  +.conditions:
  - {type: QuotaReserved, status: "False"}
  (conditions[?type == 'Admitted' && status == 'True']): []
