apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: plain}
spec:
  steps:
  - try:
    - script: {timeout: 1m, content: echo "$NAMESPACE" > namespace}
