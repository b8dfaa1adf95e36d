apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata:
  name: sound
spec:
  steps:
  - try:
    - assert: {resource: {apiVersion: v1, kind: Pod}}
    - sleep: {duration: 1s}
