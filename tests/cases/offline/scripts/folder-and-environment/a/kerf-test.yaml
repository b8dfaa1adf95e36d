apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: a}
spec:
  timeouts: {apply: 30s, exec: 1m}
  steps:
  - try:
    - script:
        env: [{name: OWN, value: "(join('-', ['x', 'y']))"}]
        content: |
          false
          echo "$(basename "$PWD") $OWN [$NAMESPACE] ${KUBECONFIG:-none}" '($values)' >> $LOG
