apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: fails}
spec:
  steps:
  - try:
    - script: {timeout: 1m, content: "false"}
