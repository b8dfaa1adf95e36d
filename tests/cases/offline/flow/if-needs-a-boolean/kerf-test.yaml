apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: it}
spec:
  if: ($values.typo)
  steps:
  - try:
    - script: {content: echo wrong >> $LOG}
