apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: it}
spec:
  timeouts: {exec: 1m}
  steps:
  - try:
    - retry: {interval: 1ms}
      script: {content: 'echo >> count; [ $(wc -l < count) -eq 3 ]'}
    - script: {content: echo after >> $LOG}
