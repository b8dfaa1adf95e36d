apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: it}
spec:
  timeouts: {apply: 30s, exec: 30s}
  steps:
  - try:
    - apply: {resource: {apiVersion: v1, kind: Secret, metadata: {name: db}, stringData: {password: correct-horse}}}
    - apply: {resource: {apiVersion: v1, kind: ConfigMap, metadata: {name: app}, data: {url: db/correct-horse, mode: fast}}}
    - assert: {resource: {apiVersion: v1, kind: ConfigMap, metadata: {name: app}, data: {mode: fast}}}
