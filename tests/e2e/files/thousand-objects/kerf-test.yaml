apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: it}
spec:
  timeouts: {exec: 1m}
  steps:
  - try:
    - script:
        timeout: 3m
        content: 'echo > waiting; until [ -e done ]; do sleep 0.1; done'
    - sequence: {timeout: 1m, events: __EVENTS__}
