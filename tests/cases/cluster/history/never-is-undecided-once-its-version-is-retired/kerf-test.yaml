apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: never-is-undecided-once-its-version-is-retired}
spec:
  timeouts: {apply: 30s, exec: 1m}
  invariants:
  - never: {resource: {apiVersion: __UNIQUE__.example.com/v1alpha1, kind: Widget}}
  steps:
  - try:
    - script:
        content: |
          kubectl patch -f crd.yaml --type json \
            -p '[{"op": "replace", "path": "/spec/versions/0/served", "value": false}]'
          while kubectl get --raw /apis/__UNIQUE__.example.com/v1alpha1/widgets; do sleep 0.1; done
