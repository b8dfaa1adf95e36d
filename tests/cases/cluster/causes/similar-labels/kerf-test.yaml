apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: it}
spec:
  timeouts: {apply: 1m, exec: 1m}
  steps:
  - try:
    - apply:
        resource: {apiVersion: v1, kind: ConfigMap, metadata: {name: far, labels: {app: web}}, data: {a: z, b: z}}
    - apply:
        resource: {apiVersion: v1, kind: ConfigMap, metadata: {name: near, labels: {app: web}}, data: {a: x, b: z}}
    - assert:
        resource: {apiVersion: v1, kind: ConfigMap, metadata: {labels: {app: wbe}}}
