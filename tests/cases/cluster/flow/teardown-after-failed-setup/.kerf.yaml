apiVersion: chainsaw.kyverno.io/v1alpha2
kind: Configuration
metadata: {name: own}
spec:
  setup:
  - script: {content: 'false'}
  teardown:
  - script: {content: echo down >> $LOG}
