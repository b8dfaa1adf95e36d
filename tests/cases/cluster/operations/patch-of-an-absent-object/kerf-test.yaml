apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: it}
spec:
  timeouts: {apply: 30s}
  steps:
  - try:
    - patch:
        timeout: 1s
        resource: {apiVersion: v1, kind: ConfigMap, metadata: {name: absent}}
        expect: [{check: {($error != null): true}}]
