apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: b}
spec:
  if: ($values.mode == 'kueue')
  steps:
  - try:
    - script: {content: echo wrong >> $LOG}
