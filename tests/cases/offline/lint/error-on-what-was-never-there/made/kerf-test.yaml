apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata:
  name: made
spec:
  steps:
  - try:
    - apply: {resource: {apiVersion: v1, kind: Pod, metadata: {name: a}}}
    - error: {resource: {apiVersion: v1, kind: Pod, metadata: {name: a}}}
