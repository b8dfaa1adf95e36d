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
          metadata: {name: raw}
          data: {a: ($x)}
        template: false
    - assert:
        resource:
          apiVersion: v1
          kind: ConfigMap
          metadata: {name: raw}
          data: {a: '\($x)\'}
