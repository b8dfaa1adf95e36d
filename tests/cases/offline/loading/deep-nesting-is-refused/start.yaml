apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata:
  name: deep
spec:
  steps:
  - try:
    - assert:
        resource:
