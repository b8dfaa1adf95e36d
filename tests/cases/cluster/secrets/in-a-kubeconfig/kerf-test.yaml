apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: a}
spec:
  clusters: {other: {kubeconfig: other.kubeconfig}}
  timeouts: {apply: 30s, exec: 1m}
  steps:
  - try:
    - script:
        cluster: other
        content: cat $KUBECONFIG
