# The Workload of Apache's SparkApplication $name waits for quota.
apiVersion: kueue.x-k8s.io/v1beta2
kind: Workload
metadata:
  labels:
    spark.operator/spark-app-name: ($name)
status:
  +.conditions:
  - {type: QuotaReserved, status: "False"}
  (conditions[?type == 'Admitted' && status == 'True']): []
