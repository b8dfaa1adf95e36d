apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata:
  name: bomb
spec:
  steps:
  - try:
    - assert:
        resource:
          a0: &a0 x
