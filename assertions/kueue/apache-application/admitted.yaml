# The Workload of Apache's SparkApplication $name is admitted.
apiVersion: kueue.x-k8s.io/v1beta2
kind: Workload
metadata:
  labels:
    spark.operator/spark-app-name: ($name)
status:
  +.conditions:
  - {type: QuotaReserved, status: "True"}
  - {type: Admitted, status: "True"}
