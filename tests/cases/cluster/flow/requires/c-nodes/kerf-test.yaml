apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: c-nodes}
spec:
  requires: {nodes: true}
  steps:
  - try:
    - sleep: {duration: 1ms}
