apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: succeeds}
spec:
  description: An application runs through to ResourceReleased, and leaves no Pod.
  requires: {apis: [spark.apache.org/v1]}
  bindings: [{name: name, value: pi}]
  steps:
  - use: {template: "kerf:spark/driver-account.yaml"}
  - try:
    - apply: {file: pi.yaml}
  - use: {template: "kerf:spark/apache/runs.yaml"}
