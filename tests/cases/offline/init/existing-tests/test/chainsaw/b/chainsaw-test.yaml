apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: b}
spec:
  timeouts: {apply: 30s, exec: 1m}
  steps:
  - try:
    - script: {content: 'true'}
