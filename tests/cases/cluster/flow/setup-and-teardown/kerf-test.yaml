apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: it}
spec:
  timeouts: {exec: 1m}
  steps:
  - try:
    - assert:
        resource: {apiVersion: v1, kind: ConfigMap, metadata: {name: shared}}
    - script: {content: echo test >> $LOG}
