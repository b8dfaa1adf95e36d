apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata:
  name: circle
spec:
  steps:
  - use: {template: self.yaml}
