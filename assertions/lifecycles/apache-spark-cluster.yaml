apiVersion: kerf/v1alpha1
kind: Lifecycle
metadata:
  name: apache-spark-cluster
spec:
  group: spark.apache.org
  kind: SparkCluster
  state: (status.currentState.currentStateSummary)
  reason: (status.currentState.message)
  history:
    entries: (status.stateTransitionHistory)
    state: (currentStateSummary)
    reason: (message)
  states: [Submitted, Suspended, RunningHealthy, SchedulingFailure, Failed, ResourceReleased]
  failures: [SchedulingFailure, Failed]
  final: [ResourceReleased]
