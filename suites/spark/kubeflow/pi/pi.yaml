apiVersion: sparkoperator.k8s.io/v1beta2
kind: SparkApplication
metadata: {name: pi}
spec:
  type: Python
  mode: cluster
  image: ($values.spark.image || 'apache/spark:4.0.4')
  sparkVersion: 4.0.4
  mainApplicationFile: >-
    ($values.fault == 'missing-file' && 'local:///missing.py' || 'local:///opt/spark/examples/src/main/python/pi.py')
  driver: {coreRequest: 100m, memory: 512m, serviceAccount: spark}
  executor: {coreRequest: 100m, memory: 512m, instances: 1}
