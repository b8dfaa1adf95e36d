apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: d-met}
spec:
  requires: {apis: [apps/v1], kubernetes: '>=1.20'}
  steps:
  - try:
    - sleep: {duration: 1ms}
