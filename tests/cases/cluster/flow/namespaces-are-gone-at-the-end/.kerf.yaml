apiVersion: chainsaw.kyverno.io/v1alpha2
kind: Configuration
metadata: {name: own}
spec:
  namespace: {template: {metadata: {labels: {from: run}}}}
