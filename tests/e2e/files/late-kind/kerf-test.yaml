apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: it}
spec:
  timeouts: {exec: 1m}
  steps:
  - try:
    - script: {content: echo > waiting}
    - assert:
        timeout: 2m
        resource:
          apiVersion: __GROUP__/v1
          kind: Thing
          (length(status.parts)): 1
    - error:
        timeout: 2m
        resource:
          apiVersion: __GROUP__/v1
          kind: Thing
          (length(status.parts)): 1
