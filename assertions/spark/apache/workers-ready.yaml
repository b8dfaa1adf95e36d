# Every worker of the SparkCluster $name is ready. Plain Chainsaw syntax.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  labels:
    spark-role: worker
    spark.operator/spark-cluster-name: ($name)
(status.readyReplicas == spec.replicas): true
