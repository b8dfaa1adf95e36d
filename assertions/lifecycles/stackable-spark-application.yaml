apiVersion: kerf/v1alpha1
kind: Lifecycle
metadata:
  name: stackable-spark-application
spec:
  group: spark.stackable.tech
  kind: SparkApplication
  # Unknown from when the Job that submits it is made. After that, the phase of the driver's Pod.
  state: (status.phase)
  states: [Unknown, Pending, Running, Succeeded, Failed]
  # Failed is not final: with spec.job.retryOnFailureCount, the Job submits a new driver.
  failures: [Failed]
  final: [Succeeded]
