apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: once}
spec:
  steps:
  - try:
    - script: {timeout: 1m, content: kubectl create namespace once}
