apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: a}
spec:
  steps:
  - try:
    - simulate: {name: web, becomes: Suceeded}
    - simulate: {name: web, becomes: Failed, exitCode: 0}
    - simulate: {name: web, becomes: Evicted, exitCode: 3}
