apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata:
  name: loop
spec:
  steps:
  - try:
    - assert: {file: loop}
