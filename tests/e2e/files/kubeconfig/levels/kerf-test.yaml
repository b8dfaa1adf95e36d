apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: levels}
spec:
  timeouts: {exec: 1m}
  cluster: ($values.on)
  clusters:
    tenant: {kubeconfig: tenant.kubeconfig}
  steps:
  - try:
    - script: {content: &who 'kubectl auth whoami | grep -c :tenant >> $LOG || true'}
    - script: {cluster: admin, content: *who}
  - cluster: admin
    try:
    - script: {content: *who}
