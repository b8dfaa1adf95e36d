apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: it}
spec:
  steps:
  - try:
    - never: {for: 10ms, resource: {apiVersion: v1, kind: Pods}}
