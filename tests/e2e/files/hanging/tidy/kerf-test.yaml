apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: tidy}
spec:
  timeouts: {apply: 30s, exec: 5m}
  steps:
  - try:
    - apply:
        resource: {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: __UNIQUE__-tidy}}
    - script:
        content: |
          echo $KUBECONFIG > kubeconfig
          echo $NAMESPACE > namespace
          sleep 170 & echo $! > child
          wait
    finally:
    - script: {content: 'echo finally >> $LOG'}
