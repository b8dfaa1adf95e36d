apiVersion: chainsaw.kyverno.io/v1alpha2
kind: Configuration
metadata: {name: settings}
spec:
  execution: {parallel: 2}
