apiVersion: kerf/v1alpha1
kind: Lifecycle
metadata:
  name: kubeflow-spark-application
spec:
  group: sparkoperator.k8s.io
  kind: SparkApplication
  state: (status.applicationState.state)
  reason: (status.applicationState.errorMessage)
  states:
  - SUBMITTED
  - SUBMISSION_FAILED
  - RUNNING
  - SUCCEEDING
  - COMPLETED
  - FAILING
  - FAILED
  - PENDING_RERUN
  - INVALIDATING
  - SUSPENDING
  - SUSPENDED
  - RESUMING
  - UNKNOWN
  # A restart policy acts on SUBMISSION_FAILED, FAILING and SUCCEEDING, so those are not final.
  failures: [SUBMISSION_FAILED, FAILING, FAILED]
  final: [COMPLETED, FAILED]
