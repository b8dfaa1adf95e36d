apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: removed-unseen}
spec:
  timeouts: {apply: 30s, exec: 1m}
  invariants:
  - never: {resource: {apiVersion: __UNIQUE__.example.com/v1, kind: Widget}}
  steps:
  - try:
    - script:
        content: |
          set -e
          export KUBECONFIG="$DIRECT"
          touch outage
          kubectl -n "$NAMESPACE" create -f widget.yaml
          kubectl delete -f crd.yaml
          rm outage
