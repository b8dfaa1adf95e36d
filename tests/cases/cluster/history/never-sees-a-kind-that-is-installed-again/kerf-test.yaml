apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: never-sees-a-kind-that-is-installed-again}
spec:
  timeouts: {apply: 30s, exec: 1m}
  invariants:
  - never: {resource: {apiVersion: __UNIQUE__.example.com/v1, kind: Widget}}
  steps:
  - try:
    - script:
        content: |
          set -e
          kubectl delete -f crd.yaml
          kubectl create -f crd.yaml
          kubectl wait --for condition=Established -f crd.yaml
          until kubectl -n "$NAMESPACE" create -f widget.yaml; do sleep 0.1; done
          kubectl -n "$NAMESPACE" delete -f widget.yaml
