apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: bad}
spec:
  scenarios:
  - {name: low, bindings: [{name: size, value: 1}]}
  - {name: high, bindings: [{name: size, value: 2}]}
  steps:
  - {name: first, try: [{script: {content: echo measuring}}]}
  - {name: second, try: [{assert: {resource: {($size): 1}}}]}
