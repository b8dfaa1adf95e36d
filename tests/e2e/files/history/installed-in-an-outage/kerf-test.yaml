apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: installed-in-an-outage}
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
          kubectl create -f crd.yaml
          kubectl wait --for condition=Established -f crd.yaml
          until kubectl -n "$NAMESPACE" create -f widget.yaml; do sleep 0.1; done
          kubectl -n "$NAMESPACE" delete -f widget.yaml
          # The definition's latest revision now comes after the object.
          kubectl annotate -f crd.yaml touched=yes
          rm outage
