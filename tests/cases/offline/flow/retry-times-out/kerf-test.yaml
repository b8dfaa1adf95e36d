apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: it}
spec:
  timeouts: {exec: 1m}
  steps:
  - try:
    - retry: {interval: 10ms, timeout: 1s}
      script: {content: 'false'}
