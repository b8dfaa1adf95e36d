apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: plain}
spec:
  steps:
  - try:
    - if: ($values.fails || `false`)
      script: {content: exit 3}
