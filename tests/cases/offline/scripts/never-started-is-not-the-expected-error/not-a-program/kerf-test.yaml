apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: not-a-program}
spec:
  timeouts: {apply: 30s, exec: 1m}
  steps:
  - try:
    - command: {entrypoint: ./kerf-test.yaml, check: {($error != null): true}}
