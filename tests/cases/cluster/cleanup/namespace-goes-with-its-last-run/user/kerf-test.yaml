apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: user}
spec:
  timeouts: {apply: 30s, exec: 1m}
  steps:
  - try:
    - script: {content: 'touch ../joined; until [ -e ../maker-ended ]; do sleep 0.05; done'}
    - apply: {resource: {apiVersion: v1, kind: ConfigMap, metadata: {name: late}}}
