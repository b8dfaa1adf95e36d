# The SparkApplication $name completes, with no second attempt.
apiVersion: chainsaw.kyverno.io/v1alpha1
kind: StepTemplate
metadata: {name: completes}
spec:
  try:
  - transition:
      resource: {apiVersion: sparkoperator.k8s.io/v1beta2, kind: SparkApplication, metadata: {name: ($name)}}
      through: [SUBMITTED, RUNNING, COMPLETED]
      never: [PENDING_RERUN]
      timeout: 10m
