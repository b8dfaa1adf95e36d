apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: goal-__NUMBER__}
spec:
  steps:
  - try:
    - wait:
        apiVersion: __GROUP__/v1
        kind: Thing
        name: it
        namespace: ${NAMESPACE}
        timeout: 100ms
        for: __GOAL__
