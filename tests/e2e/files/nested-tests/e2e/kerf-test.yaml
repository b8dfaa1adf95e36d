apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: top}
spec:
  timeouts: {apply: 30s, exec: 1m}
  steps:
  - try:
    - script: {content: 'echo top >> $LOG'}
