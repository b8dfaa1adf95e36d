apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: it}
spec:
  invariants:
  - never:
      resource:
        apiVersion: v1
        kind: ConfigMap
        metadata: {name: a}
        data: {minute: none}
  steps:
  - try:
    - script:
        timeout: 1h
        content: 'echo > waiting; until [ -e done ]; do sleep 1; done'
    - transition:
        timeout: 5m
        resource: {apiVersion: v1, kind: ConfigMap, metadata: {name: a}}
        state: (data.minute)
        through: ['0', '5', '9']
