apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: paged}
spec:
  timeouts: {apply: 30s, exec: 1m}
  steps:
  - try:
    - assert:
        count: 5
        resource: {apiVersion: v1, kind: ConfigMap, metadata: {labels: {set: it}}}
    - error:
        timeout: 100ms
        resource: {apiVersion: v1, kind: ConfigMap, metadata: {labels: {set: it}}, data: {name: e}}
