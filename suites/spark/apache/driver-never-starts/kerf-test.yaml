apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: driver-never-starts}
spec:
  description: The operator gives up on a driver whose image does not exist.
  requires: {apis: [spark.apache.org/v1]}
  bindings: [{name: name, value: pi}]
  steps:
  - use: {template: "kerf:spark/driver-account.yaml"}
  - try:
    - apply: {file: pi.yaml}
  - use: {template: "kerf:spark/apache/driver-never-starts.yaml"}
