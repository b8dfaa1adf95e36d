apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: skipped}
spec:
  skip: true
  steps: []
