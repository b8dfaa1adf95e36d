apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: error-is-not-met-by-a-changed-scope}
spec:
  timeouts: {apply: 30s, exec: 1m}
  steps:
  - try:
    - error: {file: widget.yaml}
    - script:
        content: |
          set -e
          kubectl delete -f crd.yaml
          sed s/Namespaced/Cluster/ crd.yaml | kubectl create -f -
          until kubectl create --raw /apis/__UNIQUE__.example.com/v1/widgets -f widget.json; do sleep 0.1; done
    - error: {timeout: 2s, file: widget.yaml}
