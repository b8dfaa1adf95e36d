apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: held-invariant}
spec:
  timeouts: {apply: 30s, exec: 1m}
  invariants:
  - never: {resource: {apiVersion: v1, kind: ConfigMap, metadata: {name: a}}}
  steps:
  - try:
    # With no write at all, the watch would have nothing to catch up with.
    - script: {content: kubectl --kubeconfig "$DIRECT" -n "$NAMESPACE" create configmap b}
