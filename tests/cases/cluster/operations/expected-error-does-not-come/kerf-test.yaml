apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: it}
spec:
  timeouts: {apply: 30s}
  steps:
  - try:
    - create:
        resource: {apiVersion: v1, kind: ConfigMap, metadata: {name: accepted}}
        expect: [{check: {($error != null): true}}]
