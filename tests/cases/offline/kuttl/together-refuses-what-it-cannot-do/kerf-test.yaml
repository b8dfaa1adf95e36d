apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata:
  name: wrong
spec:
  steps:
  - try:
    - together:
        operations:
        - apply: {file: a.yaml}
    - together:
        operations:
        - delete: {file: a.yaml}
        - assert: {file: a.yaml}
    - together:
        operations:
        - assert: {file: a.yaml, timeout: 1s}
