apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata:
  name: slip
spec:
  steps:
  - try:
    - error: {resource: {apiversion: v1, kind: Pod}}
