apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: whole-life}
spec:
  timeouts: {apply: 30s, exec: 1m}
  steps:
  - try:
    - create: {resource: {apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {count: one}}}
    - assert: {resource: {apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {count: one}}}
    - patch: {resource: {apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {count: two}}}
    - update: {resource: {apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {count: one}}}
    - delete: {ref: {apiVersion: v1, kind: ConfigMap, name: a}}
    - error: {resource: {apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {count: one}}}
    - apply: {resource: {apiVersion: v1, kind: ConfigMap, metadata: {name: b}}}
