apiVersion: kerf/v1alpha1
kind: Lifecycle
metadata:
  name: kubeflow-scheduled-spark-application
spec:
  group: sparkoperator.k8s.io
  kind: ScheduledSparkApplication
  # This is the state of the schedule. Each run is a SparkApplication with states of its own.
  state: (status.scheduleState)
  reason: (status.reason)
  # The API defines Validating, but operator 2.5 never writes it.
  states: [Validating, Scheduled, FailedValidation]
  failures: [FailedValidation]
  final: [FailedValidation]
