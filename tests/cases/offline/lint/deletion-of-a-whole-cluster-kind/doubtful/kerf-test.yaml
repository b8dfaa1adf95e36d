apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata:
  name: doubtful
spec:
  steps:
  - try:
    - delete: {ref: {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, namespace: mine}}
    - delete: {file: classes.yaml}
