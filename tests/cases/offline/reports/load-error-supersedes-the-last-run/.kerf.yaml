apiVersion: chainsaw.kyverno.io/v1alpha2
kind: Configuration
metadata: {name: own}
spec:
  report: {format: JUNIT-TEST, path: reports}
