apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: not-installed}
spec:
  timeouts: {apply: 30s, exec: 1m}
  steps:
  - try:
    - command: {entrypoint: no-such-program, check: {($error != null): true}}
