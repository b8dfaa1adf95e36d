apiVersion: chainsaw.kyverno.io/v1alpha2
kind: Configuration
metadata: {name: it}
spec:
  lifecycles: [lifecycle.yaml]
