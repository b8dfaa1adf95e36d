apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: it}
spec:
  timeouts: {apply: 30s}
  steps:
  - try:
    - apply: {file: three.yaml}
    - assert:
        timeout: 10m
        resource:
          apiVersion: v1
          kind: ConfigMap
          metadata: {name: a}
          data: {is: z}
        failWhen: {data: {is: a}}
