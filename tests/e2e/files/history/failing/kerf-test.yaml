apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: failing}
spec:
  timeouts: {apply: 30s, exec: 1m}
  steps:
  - try:
    - script: {content: kubectl --kubeconfig "$EVENTS" -n "$NAMESPACE" create -f event.yaml}
    - apply: {resource: {apiVersion: v1, kind: ConfigMap, metadata: {name: a}}}
    - assert: {timeout: 100ms, resource: {apiVersion: v1, kind: ConfigMap, metadata: {name: b}}}
