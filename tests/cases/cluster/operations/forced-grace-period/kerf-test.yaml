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
          kind: Pod
          metadata: {name: p}
          spec:
            schedulerName: none
            containers: [{name: c, image: i}]
    - assert:
        resource:
          apiVersion: v1
          kind: Pod
          spec:
            terminationGracePeriodSeconds: 7
