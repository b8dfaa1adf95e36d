apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: bad}
spec:
  timeouts: {apply: 1m, exec: 1m}
  steps:
  - try:
    - apply: {resource: {apiVersion: v1, kind: ConfigMap, metadata: {name: a}}}
    - script: {content: echo $NAMESPACE > namespace; exit 1}
