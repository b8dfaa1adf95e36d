apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: it}
spec:
  steps:
  - try:
    - proxy: {timeout: 1s, apiVersion: v1, kind: Service, name: absent, port: '80'}
