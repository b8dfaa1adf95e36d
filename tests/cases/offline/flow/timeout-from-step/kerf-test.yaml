apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: it}
spec:
  timeouts: {exec: 30ms}
  steps:
  - timeouts: {exec: 40ms}
    try:
    - script: {content: sleep 170}
