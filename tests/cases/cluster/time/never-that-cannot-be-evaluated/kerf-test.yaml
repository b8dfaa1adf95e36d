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
    - never:
        for: 10m
        resource:
          apiVersion: v1
          kind: ConfigMap
          metadata: {name: a}
          (length(none)): 1
