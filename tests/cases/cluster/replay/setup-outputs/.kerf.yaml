apiVersion: chainsaw.kyverno.io/v1alpha2
kind: Configuration
metadata: {name: own}
spec:
  setup:
  - script:
      content: printf boat
      outputs: [{name: word, value: ($stdout), scope: test}]
