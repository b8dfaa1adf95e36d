apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: it}
spec:
  timeouts: {apply: 30s}
  steps:
  - try:
    - apply: {file: three.yaml}
    - assert:
        count: 3
        resource: {apiVersion: v1, kind: ConfigMap, metadata: {labels: {set: it}}}
    - assert:
        count: all
        resource: {apiVersion: v1, kind: ConfigMap, metadata: {labels: {set: it}}}
    - assert:
        count: {min: 1, max: 3}
        resource: {apiVersion: v1, kind: ConfigMap, metadata: {labels: {set: it}}}
    - assert:
        count: (`3`)
        resource: {apiVersion: v1, kind: ConfigMap, metadata: {labels: {set: it}}}
    - assert:
        count: 0
        resource:
          apiVersion: v1
          kind: ConfigMap
          metadata: {labels: {set: none}}
