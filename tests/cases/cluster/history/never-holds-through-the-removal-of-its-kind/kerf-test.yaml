apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: never-holds-through-the-removal-of-its-kind}
spec:
  timeouts: {apply: 30s, exec: 1m}
  invariants:
  - never: {resource: {apiVersion: __UNIQUE__.example.com/v1, kind: Widget}}
  steps:
  - try:
    - script: {content: kubectl delete -f crd.yaml}
