apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata:
  name: group
spec:
  timeouts: {apply: 30s}
  steps:
  - try:
    - apply: {file: settings.yaml}
    - together:
        operations:
        - assert: {file: wanted.yaml}
