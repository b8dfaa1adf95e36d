apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: it}
spec:
  timeouts: {apply: 30s}
  steps:
  - try:
    - apply:
        resource:
          apiVersion: v1
          kind: ConfigMap
          metadata: {name: old}
          data: {dropped: null, added: '1'}
        outputs: [{name: uid, value: (metadata.uid)}]
    - assert:
        resource:
          apiVersion: v1
          kind: ConfigMap
          metadata: {name: old, uid: ($uid)}
          (keys(data)): [added, kept]
    - create:
        resource: {apiVersion: v1, kind: ConfigMap, metadata: {name: old}}
        expect: [{check: {"(contains($error, 'already exists'))": true}}]
