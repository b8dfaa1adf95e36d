apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: stale}
spec:
  timeouts: {apply: 30s, exec: 1m}
  steps:
  - try:
    - assert: {timeout: 1s, resource: {apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {state: new}}}
