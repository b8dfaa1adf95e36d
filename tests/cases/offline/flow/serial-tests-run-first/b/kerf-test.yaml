apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: b}
spec:
  timeouts: {exec: 1m}
  steps:
  - try:
    - script: {content: 'touch ../there; until [ -e ../here ]; do sleep 0.02; done'}
