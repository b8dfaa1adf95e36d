apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: looking}
spec:
  timeouts: {assert: 1h}
  steps:
  - try:
    - leftovers: {}
