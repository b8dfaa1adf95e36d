apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: made-anew}
spec:
  timeouts: {apply: 30s, exec: 1m}
  steps:
  - try:
    - script:
        content: |
          set -e
          kubectl() { command kubectl --kubeconfig "$DIRECT" -n "$NAMESPACE" "$@"; }
          kubectl create configmap a --from-literal state=Old
          kubectl delete configmap a
          kubectl create configmap a --from-literal state=New
          kubectl delete configmap a
    - transition:
        timeout: 1s
        resource: {apiVersion: v1, kind: ConfigMap, metadata: {name: a}}
        state: (data.state)
        through: [New]
