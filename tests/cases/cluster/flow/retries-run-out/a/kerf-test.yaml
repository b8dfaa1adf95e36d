apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: a}
spec:
  timeouts: {exec: 1m}
  steps:
  - try:
    - script:
        content: 'echo $NAMESPACE >> seen; [ $(sort -u seen | wc -l) -ge 3 ]'
