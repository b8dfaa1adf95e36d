apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: it}
spec:
  timeouts: {apply: 30s}
  steps:
  - try:
    - create:
        file: '[ot]*'
        expect:
        - {match: {metadata: {name: BAD}}, check: {($error != null): true}}
    - assert: {file: '(`"two é.json"`)'}
