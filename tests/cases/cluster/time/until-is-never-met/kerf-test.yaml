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
          data: {state: up}
    - always:
        timeout: 200ms
        until: {apiVersion: v1, kind: ConfigMap, metadata: {name: b}}
        resource:
          apiVersion: v1
          kind: ConfigMap
          metadata: {name: a}
          data: {state: up}
