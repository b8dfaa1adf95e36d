apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: restarts}
spec:
  description: An application that cannot be scheduled is restarted five times, and no more.
  requires: {apis: [spark.apache.org/v1]}
  steps:
  - try:
    - apply: {file: pi.yaml}
    # Each restart drops the earlier entries of the object's history, so no single version of it shows all this.
    - transition:
        resource: {apiVersion: spark.apache.org/v1, kind: SparkApplication, metadata: {name: pi}}
        through: [
          Submitted, SchedulingFailure,
          ScheduledToRestart, SchedulingFailure,
          ScheduledToRestart, SchedulingFailure,
          ScheduledToRestart, SchedulingFailure,
          ScheduledToRestart, SchedulingFailure,
          ScheduledToRestart, SchedulingFailure,
          ResourceReleased]
        exactly: true
        timeout: 10m
