apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: it}
spec:
  timeouts: {apply: 30s, exec: 30s}
  steps:
  - try:
    - patch: {resource: {apiVersion: v1, kind: ConfigMap, metadata: {name: job}, data: {state: Done, log: 'Queued,Running,Done'}}}
    - transition: {resource: {apiVersion: v1, kind: ConfigMap, metadata: {name: job}}, through: [Running, Done], never: [Queued], exactly: true}
