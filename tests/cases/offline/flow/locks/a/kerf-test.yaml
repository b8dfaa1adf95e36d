apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: a}
spec:
  locks: [quota]
  steps:
  - try:
    - script: {content: mkdir ../busy && sleep 0.1 && rmdir ../busy}
