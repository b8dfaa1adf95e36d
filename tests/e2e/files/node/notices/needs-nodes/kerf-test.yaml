apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: needs-nodes}
spec:
  requires: {nodes: true}
  steps:
  - try:
    - script: {content: "false"}
