apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: it}
spec:
  timeouts: {apply: 30s}
  steps:
  - try:
    - apply:
        resource:
          apiVersion: v1
          kind: Service
          metadata: {name: a}
          spec:
            clusterIP: None
            publishNotReadyAddresses: false
    - assert:
        timeout: 1ms
        resource:
          apiVersion: v1
          kind: Service
          metadata: {name: a}
          spec:
            publishNotReadyAddresses: false
