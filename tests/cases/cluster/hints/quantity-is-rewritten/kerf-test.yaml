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
          kind: ResourceQuota
          metadata: {name: cap}
          spec:
            hard: {cpu: 2000m}
    - assert:
        timeout: 1ms
        resource:
          apiVersion: v1
          kind: ResourceQuota
          metadata: {name: cap}
          spec:
            hard: {cpu: 2000m}
