apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: next}
spec:
  namespace: killed
  steps:
  - try:
    - assert: {resource: {apiVersion: v1, kind: Pod, metadata: {name: web}, status: {phase: Running}}}
