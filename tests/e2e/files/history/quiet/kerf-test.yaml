apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: quiet}
spec:
  timeouts: {apply: 30s, exec: 1m}
  invariants:
  - never: {resource: {apiVersion: v1, kind: ConfigMap, metadata: {name: a}}}
  steps:
  - try:
    - apply: {resource: {apiVersion: v1, kind: Secret, metadata: {name: other}}}
