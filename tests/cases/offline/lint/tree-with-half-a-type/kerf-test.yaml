apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata:
  name: half
spec:
  steps:
  - try:
    - assert: {resource: {kind: Pod, metadata: {name: a}}}
