apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: it}
spec:
  timeouts: {apply: 1m, exec: 1m}
  steps:
  - try:
    - apply: {resource: {apiVersion: v1, kind: ConfigMap, metadata: {name: near}, data: {a: x}}}
    - patch: {resource: {apiVersion: v1, kind: ConfigMap, metadata: {name: near}, data: {a: later}}}
    - assert: {resource: {apiVersion: v1, kind: ConfigMap, metadata: {name: near}, data: {a: x}}}
