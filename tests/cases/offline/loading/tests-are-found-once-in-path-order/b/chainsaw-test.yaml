apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata:
  name: one
spec:
  steps: []
---
apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata:
  name: two
spec:
  steps: []
