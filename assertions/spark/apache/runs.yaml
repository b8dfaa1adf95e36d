# The SparkApplication $name succeeds at its first attempt, and its Pods are removed.
apiVersion: chainsaw.kyverno.io/v1alpha1
kind: StepTemplate
metadata: {name: runs}
spec:
  try:
  - transition:
      resource: {apiVersion: spark.apache.org/v1, kind: SparkApplication, metadata: {name: ($name)}}
      through: [Submitted, DriverRequested, DriverStarted, DriverReady, RunningHealthy, Succeeded, ResourceReleased]
      never: [ScheduledToRestart]
      timeout: 10m
  - sequence:
      events:
      - appears: {apiVersion: v1, kind: Pod, metadata: {labels: {spark.operator/spark-app-name: ($name)}}}
  - error: {file: "kerf:spark/apache/pod.yaml", timeout: 1m}
