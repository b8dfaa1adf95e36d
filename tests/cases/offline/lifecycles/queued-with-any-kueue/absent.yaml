apiVersion: kueue.x-k8s.io/v1beta2
kind: Workload
metadata:
  name: w
  ownerReferences: [{name: pi}]
  labels: {spark.operator/spark-app-name: pi, spark.operator/spark-cluster-name: pi}
status: {conditions: [{type: QuotaReserved, status: 'False'}]}
