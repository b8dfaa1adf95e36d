apiVersion: chainsaw.kyverno.io/v1alpha2
kind: Configuration
metadata: {name: lifetime}
spec:
  nodes: simulated
  namespace: {name: shared}
  setup:
  - simulate: {becomes: Succeeded}
