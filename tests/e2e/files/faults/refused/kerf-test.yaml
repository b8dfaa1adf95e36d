apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: refused}
spec:
  timeouts: {apply: 30s, exec: 1m}
  steps:
  - try:
    - apply:
        timeout: 1s
        resource: {apiVersion: v1, kind: ConfigMap, metadata: {name: a}}
        expect:
        - check: {($error != null): true}
