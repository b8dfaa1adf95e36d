apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata:
  name: a
spec:
  steps:
  - try:
    - sleep: {duration: 1ms}
