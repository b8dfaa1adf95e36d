apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: it}
spec:
  steps:
  - try:
    - script: {content: echo one >> $LOG}
    finally:
    - script: {content: 'false'}
    - script: {content: echo finally >> $LOG}
  - try:
    - script: {content: echo two >> $LOG}
