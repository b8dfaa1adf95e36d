# The SparkApplication $name is submitted and then fails, with no second attempt.
apiVersion: chainsaw.kyverno.io/v1alpha1
kind: StepTemplate
metadata: {name: fails}
spec:
  try:
  # RUNNING is left out: the operator can miss it when a driver fails quickly.
  - transition:
      resource: {apiVersion: sparkoperator.k8s.io/v1beta2, kind: SparkApplication, metadata: {name: ($name)}}
      through: [SUBMITTED, FAILING, FAILED]
      never: [PENDING_RERUN]
      timeout: 10m
