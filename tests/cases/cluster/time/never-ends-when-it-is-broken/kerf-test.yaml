apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: it}
spec:
  timeouts: {exec: 1m}
  steps:
  - try:
    - script:
        content: '(sleep 0.5; kubectl -n $NAMESPACE create configmap b) >/dev/null 2>&1 &'
    - never:
        for: 10m
        resource: {apiVersion: v1, kind: ConfigMap, metadata: {name: b}}
