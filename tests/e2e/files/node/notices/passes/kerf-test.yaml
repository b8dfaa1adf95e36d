apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: passes}
spec:
  steps:
  - try:
    - assert: {resource: {($nodes): simulated}}
