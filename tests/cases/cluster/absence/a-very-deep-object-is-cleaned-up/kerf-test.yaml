apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: a-very-deep-object-is-cleaned-up}
spec:
  timeouts: {apply: 30s, exec: 1m}
  steps:
  - try:
    - apply: {resource: {apiVersion: __UNIQUE__.example.com/v1, kind: Widget, metadata: {name: deep}, spec: DEEP}}
