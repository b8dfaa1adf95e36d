apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: blink}
spec:
  invariants:
  - never:
      resource: {apiVersion: __GROUP__/v1, kind: Thing, metadata: {name: blink}}
  steps:
  - try:
    - script:
        timeout: 3m
        content: 'echo > waiting; until [ -e ../done ]; do sleep 0.05; done'
