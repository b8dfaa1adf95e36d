apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: it}
spec:
  timeouts: {apply: 30s, exec: 1m}
  steps:
  - try:
    - apply:
        resource:
          apiVersion: v1
          kind: ConfigMap
          metadata: {name: a}
          data: {state: up}
    - script:
        content: '(sleep 0.5; kubectl -n $NAMESPACE create configmap b) >/dev/null 2>&1 &'
    - always:
        timeout: 2m
        until: {apiVersion: v1, kind: ConfigMap, metadata: {name: b}}
        resource:
          apiVersion: v1
          kind: ConfigMap
          metadata: {name: a}
          data: {state: up}
