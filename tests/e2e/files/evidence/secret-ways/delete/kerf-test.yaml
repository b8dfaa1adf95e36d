apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: delete}
spec:
  timeouts: {apply: 1m, exec: 1m}
  steps:
  - try:
    - script:
        content: kubectl create secret generic s -n $NAMESPACE --from-literal key=$(echo delete)-only-password
    - delete: {ref: {apiVersion: v1, kind: Secret}}
    - script:
        content: echo printed $(echo delete)-only-password
