apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: hopeful}
spec:
  timeouts: {exec: 1m}
  steps:
  - try:
    - script:
        content: 'echo > waiting; until [ -e ../played ]; do sleep 0.02; done'
    - transition:
        timeout: 10m
        resource: {apiVersion: __GROUP__/v1, kind: __KIND__, metadata: {name: it}}
        through: [__HOPED__]
