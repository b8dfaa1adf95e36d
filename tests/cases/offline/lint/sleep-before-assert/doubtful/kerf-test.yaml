apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata:
  name: doubtful
spec:
  steps:
  - try:
    - sleep: {duration: 1s}
    - assert: {resource: {apiVersion: v1, kind: Pod}}
