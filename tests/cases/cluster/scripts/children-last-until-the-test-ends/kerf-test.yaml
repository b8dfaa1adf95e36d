apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: a}
spec:
  timeouts: {apply: 30s, exec: 1m}
  steps:
  - try:
    - script:
        timeout: 2s
        content: |
          echo $KUBECONFIG > kubeconfig
          (echo attached; exec sleep 170) &
          echo $! > child
        check: {($stdout): "attached\n", ($error): null}
    - script:
        content: |
          set -e
          kill -0 $(cat child)
          [ "$KUBECONFIG" != "$(cat kubeconfig)" ]
          ls -l $(cat kubeconfig) | grep -- -rw-------
          kubectl --kubeconfig $(cat kubeconfig) get namespace $NAMESPACE
