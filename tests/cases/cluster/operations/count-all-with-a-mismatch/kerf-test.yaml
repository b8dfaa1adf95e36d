apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: it}
spec:
  timeouts: {apply: 30s}
  steps:
  - try:
    - apply: {file: three.yaml}
    - assert:
        timeout: 1ms
        count: all
        resource:
          apiVersion: v1
          kind: ConfigMap
          metadata: {labels: {set: it}}
          data: {is: a}
