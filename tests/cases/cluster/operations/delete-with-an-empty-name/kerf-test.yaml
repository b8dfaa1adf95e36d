apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: it}
spec:
  steps:
  - try:
    - delete: {ref: {apiVersion: v1, kind: ConfigMap, name: "($values.none || '')"}}
