apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: it}
spec:
  bindings: [{name: home, value: (env(HOME))}]
  steps:
  - try:
    - sleep: {duration: 1ms}
