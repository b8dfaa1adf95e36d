apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: once}
spec:
  steps:
  - try:
    - operator:
        name: once
        command: [sh, once.sh]
        ready: {logs: done}
        timeout: 1m
    - assert: {file: both.yaml, timeout: 1s}
