apiVersion: sparkoperator.k8s.io/v1beta2
kind: SparkApplication
metadata: {name: pi}
spec:
  type: Python
  mode: cluster
  image: ($values.spark.image || 'apache/spark:4.0.4')
  sparkVersion: 4.0.4
  mainApplicationFile: local:///opt/spark/examples/src/main/python/pi.py
  # The heap alone fills the container, and is touched at the start.
  driver:
    coreRequest: 100m
    memory: 512m
    memoryOverhead: 1m
    javaOptions: -Xms512m -XX:+AlwaysPreTouch
    serviceAccount: spark
  executor: {coreRequest: 100m, memory: 512m, instances: 1}
