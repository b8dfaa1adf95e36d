apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: it}
spec:
  steps:
  - try:
    - continueOnError: true
      script: {content: 'false'}
    - script: {content: echo one >> $LOG}
  - try:
    - script: {content: echo two >> $LOG}
    catch:
    - script: {content: echo caught >> $LOG}
