apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: polling}
spec:
  timeouts: {apply: 30s, exec: 1m}
  steps:
  - try:
    - apply:
        resource: {apiVersion: v1, kind: ConfigMap, metadata: {name: a, finalizers: [example.com/hold]}}
    - apply:
        resource: {apiVersion: v1, kind: ConfigMap, metadata: {name: b, finalizers: [example.com/hold]}}
    - assert: {resource: {apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {state: new}}}
    - delete: {ref: {apiVersion: v1, kind: ConfigMap, name: a}}
