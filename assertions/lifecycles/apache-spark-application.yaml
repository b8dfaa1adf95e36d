apiVersion: kerf/v1alpha1
kind: Lifecycle
metadata:
  name: apache-spark-application
spec:
  group: spark.apache.org
  kind: SparkApplication
  state: (status.currentState.currentStateSummary)
  reason: (status.currentState.message)
  # Submitted and DriverStarted are only ever seen here. A restart moves the entries so far to the previous attempt.
  history:
    entries: >-
      (merge(status.previousAttemptSummary.stateTransitionHistory || `{}`, status.stateTransitionHistory || `{}`))
    state: (currentStateSummary)
    reason: (message)
  states:
  - Submitted
  - ScheduledToRestart
  - Suspended  # From operator 1.1.0. Resuming starts again at Submitted.
  - DriverRequested
  - DriverStarted
  - DriverReady
  - InitializedBelowThresholdExecutors
  - RunningHealthy
  - RunningWithPartialCapacity
  - RunningWithBelowThresholdExecutors
  - DriverStartTimedOut
  - DriverReadyTimedOut
  - ExecutorsStartTimedOut
  - SchedulingFailure
  - DriverEvicted
  - Succeeded
  - Failed
  - TerminatedWithoutReleaseResources
  - ResourceReleased
  # None of these is final: ScheduledToRestart may follow.
  failures: [DriverStartTimedOut, DriverReadyTimedOut, ExecutorsStartTimedOut, SchedulingFailure, DriverEvicted, Failed]
  final: [ResourceReleased]
  # Resources that were retained are released when resourceRetainDurationMillis is over.
  leadsTo:
    TerminatedWithoutReleaseResources: [ResourceReleased]
