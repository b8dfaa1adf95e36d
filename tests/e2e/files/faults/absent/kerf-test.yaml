apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: absent}
spec:
  steps:
  - try:
    - error: {timeout: 1s, resource: {apiVersion: v1, kind: ConfigMap, metadata: {name: a}}}
