apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: quiet}
spec:
  steps:
  - try:
    - operator: {name: busy, command: [sh, busy.sh], ready: {logs: started}}
    - never: {for: 1m, resource: {apiVersion: kerf/v1alpha1, kind: Request, write: true}}
