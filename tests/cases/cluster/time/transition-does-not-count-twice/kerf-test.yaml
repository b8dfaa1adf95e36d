apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: it}
spec:
  timeouts: {apply: 30s}
  steps:
  - try:
    - apply:
        resource:
          apiVersion: v1
          kind: ConfigMap
          metadata: {name: a}
          data: {state: A}
    - transition:
        resource: {apiVersion: v1, kind: ConfigMap, metadata: {name: a}}
        state: (data.state)
        timeout: 10m
        through: [A]
    - delete: {ref: {apiVersion: v1, kind: ConfigMap, name: a}}
    - transition:
        resource: {apiVersion: v1, kind: ConfigMap, metadata: {name: a}}
        state: (data.state)
        timeout: 10m
        through: [A]
