apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata:
  name: new
spec:
  steps:
  - try:
    - sleep: {duration: 1ms}
