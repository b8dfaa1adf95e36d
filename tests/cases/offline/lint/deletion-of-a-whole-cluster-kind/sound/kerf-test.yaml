apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata:
  name: sound
spec:
  steps:
  - try:
    - delete: {ref: {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, labels: {a: b}}}
    - delete: {ref: {apiVersion: v1, kind: Pod}}
