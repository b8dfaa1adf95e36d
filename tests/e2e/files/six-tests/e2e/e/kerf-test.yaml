apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: e}
spec:
  timeouts: {apply: 30s, exec: 1m}
  steps:
  - try:
    - script: {content: 'echo e >> $LOG'}
