apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: it}
spec:
  timeouts: {apply: 30s}
  steps:
  - try:
    - apply: {file: __SERVER__/a.yaml}
    - assert:
        resource: {apiVersion: v1, kind: ConfigMap, metadata: {name: fetched}}
    - assert: {file: __SERVER__/b.yaml}
