apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: broken-invariant}
spec:
  timeouts: {apply: 30s, exec: 1m}
  invariants:
  - never: {resource: {apiVersion: v1, kind: ConfigMap, metadata: {name: a}}}
  steps:
  - try:
    - script:
        content: |
          kubectl --kubeconfig "$DIRECT" -n "$NAMESPACE" create configmap a
          kubectl --kubeconfig "$DIRECT" -n "$NAMESPACE" delete configmap a
