apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: it}
spec:
  timeouts: {apply: 30s, exec: 30s}
  steps:
  - try:
    - apply: {resource: &ready {apiVersion: v1, kind: ConfigMap, metadata: {name: ready}}}
    - apply: {resource: &early {apiVersion: v1, kind: ConfigMap, metadata: {name: early}}}
    - never: {until: *ready, resource: *early}
