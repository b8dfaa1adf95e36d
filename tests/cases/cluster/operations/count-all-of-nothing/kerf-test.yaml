apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: it}
spec:
  steps:
  - try:
    - assert:
        timeout: 1ms
        count: all
        resource:
          apiVersion: v1
          kind: ConfigMap
          metadata: {labels: {set: none}}
