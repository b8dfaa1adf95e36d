apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: no-shell}
spec:
  timeouts: {apply: 30s, exec: 1m}
  steps:
  - try:
    - script: {shell: no-such-shell, content: exit 1, check: {($error != null): true}}
