apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: failure}
spec:
  description: An application whose file does not exist fails, and says that its driver did.
  requires: {apis: [sparkoperator.k8s.io/v1beta2]}
  if: ($nodes != 'none')
  locks: [spark]
  bindings: [{name: name, value: missing}]
  steps:
  - use: {template: "kerf:spark/driver-account.yaml"}
  - try:
    - simulate: {name: missing-driver, becomes: Failed, exitCode: 2}
    - apply: {file: missing.yaml}
  - use: {template: "kerf:spark/kubeflow/fails.yaml"}
  - try:
    - assert:
        resource:
          apiVersion: sparkoperator.k8s.io/v1beta2
          kind: SparkApplication
          metadata: {name: missing}
          status:
            executionAttempts: 1
            (starts_with(applicationState.errorMessage, 'driver container failed')): true
