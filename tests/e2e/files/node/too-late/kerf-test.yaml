apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: too-late}
spec:
  steps:
  - try:
    - apply: {file: ../pod.yaml}
    - simulate: {name: web, becomes: Succeeded}
    - simulate: {name: web, becomes: Failed}
