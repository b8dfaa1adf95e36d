apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata:
  name: b
spec:
  steps:
  - try:
    - assert: {file: a.yaml, timout: 1s}
    - sleep: {duration: 5}
