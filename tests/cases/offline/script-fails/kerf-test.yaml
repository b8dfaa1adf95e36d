apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: script-fails}
spec:
  steps:
  - try:
    - script: {content: exit 3}
