apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: a}
spec:
  steps:
  - try:
    - assert: {resource: {($nodes): none}}
    - if: ($nodes != 'none')
      simulate: {name: web, becomes: Running}
    - simulate: {name: web, becomes: Failed}
