apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata:
  name: shadowed
spec:
  steps: []
