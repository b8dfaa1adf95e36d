apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: it}
spec:
  timeouts: {apply: 30s, exec: 30s}
  steps:
  - try:
    - never:
        for: 1ms
        resource:
          apiVersion: v1
          kind: ConfigMap
          data:
