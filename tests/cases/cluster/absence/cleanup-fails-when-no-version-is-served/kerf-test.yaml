apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: cleanup-fails-when-no-version-is-served}
spec:
  timeouts: {apply: 30s, exec: 1m, cleanup: 3s}
  steps:
  - try:
    - apply: {resource: {apiVersion: __UNIQUE__.example.com/v1, kind: Widget, metadata: {name: old}}}
    - script:
        content: |
          kubectl patch -f crd.yaml --type json \
            -p '[{"op": "replace", "path": "/spec/versions/0/served", "value": false}]'
          while kubectl get --raw /apis/__UNIQUE__.example.com/v1/widgets; do sleep 0.1; done
