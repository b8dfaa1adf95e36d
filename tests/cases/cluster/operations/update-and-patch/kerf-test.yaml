apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: it}
spec:
  timeouts: {apply: 30s}
  steps:
  - try:
    - create:
        resource:
          apiVersion: v1
          kind: ConfigMap
          metadata: {name: new}
          data: {a: '1'}
    - update:
        resource:
          apiVersion: v1
          kind: ConfigMap
          metadata: {name: new}
          data: {b: '1'}
    - patch:
        resource: {apiVersion: v1, kind: ConfigMap, metadata: {name: new}}
        type: json
        operations: [{op: move, from: /data/b, path: /data/c}]
    - patch:
        resource:
          apiVersion: v1
          kind: ConfigMap
          metadata: {name: new}
          data: {d: ($namespace)}
        type: strategic
    - assert:
        resource:
          apiVersion: v1
          kind: ConfigMap
          metadata: {name: new}
          (keys(data)): [c, d]
          data: {d: ($namespace)}
