apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: b}
spec:
  timeouts: {exec: 1m}
  steps:
  - try:
    - script: {content: echo b >> $LOG}
    - script: {content: test -e fixed}
