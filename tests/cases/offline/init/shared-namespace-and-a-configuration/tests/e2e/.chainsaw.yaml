apiVersion: chainsaw.kyverno.io/v1alpha2
kind: Configuration
metadata: {name: own}
spec:
  timeouts: {assert: 10m}
