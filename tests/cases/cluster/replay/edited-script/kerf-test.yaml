apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: it}
spec:
  timeouts: {apply: 30s, exec: 30s}
  steps:
  - try:
    - script:
        timeout: 20s
        content: printf hello
        check:
          ($stdout): hello
