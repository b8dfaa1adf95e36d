apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: bad}
spec:
  steps:
  - try:
    - script: {content: exit 4}
