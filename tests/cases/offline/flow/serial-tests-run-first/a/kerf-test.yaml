apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: a}
spec:
  timeouts: {exec: 1m}
  steps:
  - try:
    - script: {content: 'touch ../here; until [ -e ../there ]; do sleep 0.02; done'}
