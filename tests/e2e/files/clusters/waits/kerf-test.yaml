apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: waits}
spec:
  steps:
  - try:
    - script: {timeout: 5m, content: echo > waiting; sleep 170}
