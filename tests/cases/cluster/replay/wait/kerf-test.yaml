apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: it}
spec:
  timeouts: {apply: 30s, exec: 30s}
  steps:
  - try:
    - apply: {resource: {apiVersion: v1, kind: ConfigMap, metadata: {name: a, labels: {app: web}}, data: {ready: ok}}}
    - wait: {apiVersion: v1, kind: ConfigMap, selector: app=web, for: {jsonPath: {path: '{.data.ready}', value: ok}}}
