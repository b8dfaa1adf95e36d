apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: it}
spec:
  timeouts: {apply: 1m, exec: 1m}
  steps:
  - try:
    - apply: {file: crd.yaml}
    - apply: {resource: {apiVersion: __UNIQUE__.example.com/v1, kind: Run, metadata: {name: r}, spec: {size: 1}}}
    - script:
        content: |
          until kubectl -n $NAMESPACE run manager --image i; do sleep 0.1; done
          kubectl -n $NAMESPACE patch pod manager --subresource status --patch-file crash-loop.yaml
    - assert:
        timeout: 100ms
        resource: {apiVersion: __UNIQUE__.example.com/v1, kind: Run, metadata: {name: r}, status: {phase: Done}}
