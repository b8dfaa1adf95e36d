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
          data: {mode: fast}
    - assert:
        timeout: 1ms
        resource:
          apiVersion: v1
          kind: ConfigMap
          metadata: {name: a}
          data.mode: fast
