apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata:
  name: sound
spec:
  steps:
  - try:
    - assert: {resource: {a: "(concat($namespace, $namespace))", b: '(text', c: (a), d: 1}}
