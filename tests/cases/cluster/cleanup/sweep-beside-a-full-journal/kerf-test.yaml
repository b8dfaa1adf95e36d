apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: a}
spec:
  timeouts: {apply: 30s, exec: 1m}
  steps:
  - try:
    - apply: {file: maps.yaml}
    - script:
        content: kerf sweep
        check: {($stdout): "Nothing was left behind\n"}
