apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: out-of-memory}
spec:
  description: An application whose driver is OOMKilled fails, and says why.
  requires: {apis: [sparkoperator.k8s.io/v1beta2]}
  if: ($nodes != 'none')
  locks: [spark]
  bindings: [{name: name, value: pi}]
  steps:
  - use: {template: "kerf:spark/driver-account.yaml"}
  - try:
    - simulate: {name: pi-driver, becomes: OOMKilled}
    - apply: {file: pi.yaml}
  - use: {template: "kerf:spark/kubeflow/fails.yaml"}
  - try:
    - assert:
        resource:
          apiVersion: sparkoperator.k8s.io/v1beta2
          kind: SparkApplication
          metadata: {name: pi}
          status:
            applicationState:
              errorMessage: "driver container failed with ExitCode: 137, Reason: OOMKilled"
