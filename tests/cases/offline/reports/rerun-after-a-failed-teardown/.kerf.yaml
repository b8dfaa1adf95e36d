apiVersion: chainsaw.kyverno.io/v1alpha2
kind: Configuration
metadata: {name: own}
spec:
  teardown: [{script: {content: exit 1}}]
