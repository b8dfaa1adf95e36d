apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: 1-own-rule}
spec:
  concurrent: false
  steps:
  - try:
    - simulate: {becomes: Failed}
    - create: {file: ../../pod.yaml}
    - assert: {resource: {apiVersion: v1, kind: Pod, metadata: {name: web}, status: {phase: Failed}}}
