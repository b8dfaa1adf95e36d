apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata:
  name: doubtful
spec:
  steps:
  - try:
    - apply: {file: later.yaml}
