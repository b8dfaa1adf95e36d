apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: no-folder}
spec:
  timeouts: {apply: 30s, exec: 1m}
  steps:
  - try:
    - command: {entrypoint: sh, workDir: gone, check: {($error != null): true}}
