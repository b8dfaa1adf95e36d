apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata:
  name: sound
spec:
  steps:
  - try:
    - apply: {resource: {apiVersion: v1, kind: ConfigMap, metadata: {name: ($namespace)}}}
