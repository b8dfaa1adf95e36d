apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: live}
spec:
  timeouts: {apply: 30s, exec: 1m}
  steps:
  - try:
    - script:
        content: kerf sweep
        check: {"(contains($stdout, 'which a running kerf is using'))": true}
