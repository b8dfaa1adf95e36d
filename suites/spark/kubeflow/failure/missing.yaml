apiVersion: sparkoperator.k8s.io/v1beta2
kind: SparkApplication
metadata: {name: missing}
spec:
  type: Python
  mode: cluster
  image: ($values.spark.image || 'apache/spark:4.0.4')
  sparkVersion: 4.0.4
  mainApplicationFile: local:///missing.py
  driver: {coreRequest: 100m, memory: 512m, serviceAccount: spark}
  executor: {coreRequest: 100m, memory: 512m, instances: 1}
