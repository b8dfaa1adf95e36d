apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: user}
spec:
  steps:
  - bindings: [{name: a, value: step}]
    use: {template: ../shared/step.yaml, with: {bindings: [{name: b, value: with}]}}
