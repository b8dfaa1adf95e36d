apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: it}
spec:
  timeouts: {exec: 30ms}
  steps:
  - try:
    - script: {content: sleep 170}
