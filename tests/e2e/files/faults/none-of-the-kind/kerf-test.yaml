apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: none-of-the-kind}
spec:
  timeouts: {apply: 30s, exec: 1m}
  steps:
  - try:
    - error: {timeout: 1s, resource: {apiVersion: v1, kind: Secret}}
