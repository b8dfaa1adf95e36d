apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: a-api}
spec:
  requires: {apis: [nowhere.example.com/v1]}
  steps:
  - try:
    - sleep: {duration: 1ms}
