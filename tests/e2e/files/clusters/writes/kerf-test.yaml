apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: writes}
spec:
  timeouts: {apply: 30s, exec: 1m}
  steps:
  - try:
    - create:
        resource: {apiVersion: v1, kind: ConfigMap, metadata: {name: a}}
    - command: {entrypoint: kubectl, args: [get, namespaces]}
