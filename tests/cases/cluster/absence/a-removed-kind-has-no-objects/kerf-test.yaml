apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: a-removed-kind-has-no-objects}
spec:
  timeouts: {apply: 30s, exec: 1m}
  steps:
  - try:
    - apply: {resource: &widget {apiVersion: __UNIQUE__.example.com/v1, kind: Widget, metadata: {name: old}}}
    - script: {content: kubectl delete -f crd.yaml}
    - error: {resource: *widget}
