apiVersion: chainsaw.kyverno.io/v1alpha2
kind: Configuration
metadata: {name: own}
spec:
  setup:
  - apply: {resource: {apiVersion: v1, kind: ConfigMap, metadata: {name: shared}}}
  - script: {content: echo up >> $LOG}
  teardown:
  - assert: {resource: {apiVersion: v1, kind: ConfigMap, metadata: {name: shared}}}
  - script: {content: echo down >> $LOG}
