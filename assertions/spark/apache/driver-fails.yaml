# The driver of the SparkApplication $name starts and then fails, and its Pod is removed.
apiVersion: chainsaw.kyverno.io/v1alpha1
kind: StepTemplate
metadata: {name: driver-fails}
spec:
  try:
  - transition:
      resource: {apiVersion: spark.apache.org/v1, kind: SparkApplication, metadata: {name: ($name)}}
      through: [Submitted, DriverRequested, DriverStarted, Failed, ResourceReleased]
      never: [Succeeded]
      timeout: 10m
  - sequence:
      events:
      - appears: {apiVersion: v1, kind: Pod, metadata: {labels: {spark.operator/spark-app-name: ($name)}}}
  - error: {file: "kerf:spark/apache/pod.yaml", timeout: 1m}
