apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: it}
spec:
  timeouts: {apply: 30s, exec: 30s}
  invariants:
  - never: {resource: {apiVersion: v1, kind: ConfigMap, metadata: {namespace: '*'}}}
  steps:
  - try:
    - sleep: {duration: 1ms}
