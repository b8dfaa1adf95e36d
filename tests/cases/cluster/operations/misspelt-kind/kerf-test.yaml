apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: it}
spec:
  timeouts: {apply: 30s}
  steps:
  - try:
    - apply:
        timeout: 1s
        resource: {apiVersion: v1, kind: ConfigMop, metadata: {name: a}}
        expect: [{check: {($error != null): true}}]
