apiVersion: chainsaw.kyverno.io/v1alpha2
kind: Configuration
metadata: {name: shared}
spec:
  setup:
  - operator: {name: shared, command: [sh, shared.sh], ready: {logs: started}}
