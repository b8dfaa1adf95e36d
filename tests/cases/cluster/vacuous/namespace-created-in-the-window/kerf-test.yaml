apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: it}
spec:
  timeouts: {apply: 30s, exec: 30s}
  steps:
  - invariants:
    - never: {resource: {apiVersion: v1, kind: Pod, metadata: {namespace: __UNIQUE__}}}
    try:
    - script: {content: kubectl create namespace $UNIQUE && kubectl delete namespace $UNIQUE --wait=false}
