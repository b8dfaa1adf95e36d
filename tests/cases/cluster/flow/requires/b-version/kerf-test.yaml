apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: b-version}
spec:
  requires: {kubernetes: '<1.2'}
  steps:
  - try:
    - sleep: {duration: 1ms}
