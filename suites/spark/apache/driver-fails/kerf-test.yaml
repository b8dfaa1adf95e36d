apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: driver-fails}
spec:
  description: An application whose main class does not exist fails, and is released.
  requires: {apis: [spark.apache.org/v1]}
  bindings: [{name: name, value: pi}]
  steps:
  - use: {template: "kerf:spark/driver-account.yaml"}
  - try:
    - apply: {file: pi.yaml}
  - use: {template: "kerf:spark/apache/driver-fails.yaml"}
