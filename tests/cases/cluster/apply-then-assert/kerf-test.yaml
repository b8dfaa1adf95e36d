apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: apply-then-assert}
spec:
  steps:
  - try:
    - apply:
        resource: {apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {mode: fast}}
    - assert:
        timeout: 1s
        resource: {apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {mode: ($values.mode)}}
