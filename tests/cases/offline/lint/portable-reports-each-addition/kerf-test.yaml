apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata:
  name: additions
spec:
  locks: [a]
  steps:
  - try:
    - retry: {}
      assert: {count: 1, resource: {+.a: [1]}}
    - assert: {file: "kerf:kueue/workload.yaml"}
