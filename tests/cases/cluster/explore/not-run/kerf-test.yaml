apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: fickle}
spec:
  steps:
  - try:
    - operator:
        name: fickle
        command: [sh, fickle.sh]
        ready: {logs: done}
        timeout: 1m
