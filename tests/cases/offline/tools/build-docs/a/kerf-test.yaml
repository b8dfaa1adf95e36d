apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: a}
spec:
  timeouts: {exec: 1m}
  steps:
  - try:
    - description: a | b
      sleep: {duration: 1s}
