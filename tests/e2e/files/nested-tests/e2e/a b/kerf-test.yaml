apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: same, labels: {area: x}}
spec:
  timeouts: {apply: 30s, exec: 1m}
  steps:
  - try:
    - script: {content: 'echo spaced >> $LOG'}
