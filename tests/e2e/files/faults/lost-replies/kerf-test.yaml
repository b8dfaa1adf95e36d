apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: lost-replies}
spec:
  timeouts: {apply: 30s, exec: 1m}
  namespace: __OWN__
  steps:
  - try:
    - create:
        resource: {apiVersion: v1, kind: ConfigMap, metadata: {name: new, namespace: __OTHER__}}
    - apply:
        resource: &old {apiVersion: v1, kind: ConfigMap, metadata: {name: old, namespace: __OTHER__}}
    - create:
        resource: *old
        expect:
        - check: {"(contains($error, 'already exists'))": true}
