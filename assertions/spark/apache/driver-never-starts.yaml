# The operator gives up on the driver of the SparkApplication $name, and removes its Pod.
apiVersion: chainsaw.kyverno.io/v1alpha1
kind: StepTemplate
metadata: {name: driver-never-starts}
spec:
  try:
  - transition:
      resource: {apiVersion: spark.apache.org/v1, kind: SparkApplication, metadata: {name: ($name)}}
      through: [Submitted, DriverRequested, DriverStartTimedOut, ResourceReleased]
      exactly: true
      timeout: 10m
  - sequence:
      events:
      - appears: {apiVersion: v1, kind: Pod, metadata: {labels: {spark.operator/spark-app-name: ($name)}}}
  - error: {file: "kerf:spark/apache/pod.yaml", timeout: 1m}
