apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata:
  name: mine
spec:
  steps:
  - try:
    - sleep: {duration: 1ms}
