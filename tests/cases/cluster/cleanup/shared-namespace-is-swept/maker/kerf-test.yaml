apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: maker}
spec:
  timeouts: {apply: 30s, exec: 1m}
  steps:
  - try:
    - script: {content: 'touch ../made; until [ -e ../joined ]; do sleep 0.05; done'}
