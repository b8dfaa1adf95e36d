apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: within-is-undecided-across-a-pause}
spec:
  timeouts: {apply: 30s, exec: 1m}
  steps:
  - try:
    - script:
        content: |
          kill -STOP $PPID
          kubectl -n "$NAMESPACE" create configmap first
          sleep 1
          kubectl -n "$NAMESPACE" create configmap second
          kill -CONT $PPID
    - sequence:
        timeout: 1s
        events:
        - appears: {apiVersion: v1, kind: ConfigMap, metadata: {name: first}}
        - appears: {apiVersion: v1, kind: ConfigMap, metadata: {name: second}}
          within: 500ms
