apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata:
  name: c
spec:
  steps:
  - try:
    - transition: {resource: {apiVersion: batch/v1, kind: Job}, through: [Compleet]}
