apiVersion: spark.apache.org/v1
kind: SparkCluster
metadata:
  name: qa
  annotations: {suites.example.com/recording: cluster-healthy}
  labels: {kueue.x-k8s.io/queue-name: queue}
spec:
  runtimeVersions: {sparkVersion: 4.1.1}
  clusterTolerations:
    instanceConfig: {initWorkers: 1, minWorkers: 1, maxWorkers: 1}
  sparkConf:
    spark.kubernetes.container.image: ($values.spark.image || 'apache/spark:4.1.1')
