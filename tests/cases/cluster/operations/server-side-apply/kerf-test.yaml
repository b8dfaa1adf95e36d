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
          metadata: {name: side}
          data: {a: '1'}
        serverSide: true
    - apply:
        resource:
          apiVersion: v1
          kind: ConfigMap
          metadata: {name: side}
          data: {b: '1'}
        serverSide: true
    - assert:
        resource:
          apiVersion: v1
          kind: ConfigMap
          metadata: {name: side}
          (keys(data)): [b]
