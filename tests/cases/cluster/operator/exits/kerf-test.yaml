apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: exits}
spec:
  steps:
  - try:
    - operator: {name: frail, command: [sh, frail.sh], ready: {logs: started}}
    - script: {content: touch now}
    - assert: {timeout: 10m, resource: {apiVersion: v1, kind: ConfigMap, metadata: {name: never-made}}}
