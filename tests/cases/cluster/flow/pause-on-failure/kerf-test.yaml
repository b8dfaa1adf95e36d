apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: it}
spec:
  steps:
  - try:
    - apply:
        timeout: 30s
        resource: {apiVersion: v1, kind: ConfigMap, metadata: {name: kept}}
    - script: {content: 'false'}
    cleanup:
    - script: {content: echo cleanup >> $LOG}
