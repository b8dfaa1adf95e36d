apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: 2-rule-of-setup}
spec:
  concurrent: false
  steps:
  - try:
    - create: {file: ../../pod.yaml}
    - assert: {resource: {apiVersion: v1, kind: Pod, metadata: {name: web}, status: {phase: Succeeded}}}
