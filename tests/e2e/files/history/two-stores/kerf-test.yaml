apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: two-stores}
spec:
  timeouts: {apply: 30s, exec: 1m}
  steps:
  - try:
    - apply: {resource: &map {apiVersion: v1, kind: ConfigMap, metadata: {name: first}}}
    - sleep: {duration: 1s}
    - apply: {resource: &lease {apiVersion: coordination.k8s.io/v1, kind: Lease, metadata: {name: second}}}
    - sequence:
        timeout: 3s
        events: [{appears: *lease}, {appears: *map}]
