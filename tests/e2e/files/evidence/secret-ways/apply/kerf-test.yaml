apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: apply}
spec:
  timeouts: {apply: 1m, exec: 1m}
  steps:
  - try:
    - script:
        content: kubectl create secret generic s -n $NAMESPACE --from-literal key=$(echo apply)-only-password
    - description: the server's refusal of an ill-typed patch quotes the whole stored object
      apply:
        timeout: 1s
        resource: {apiVersion: v1, kind: Secret, metadata: {name: s}, stringData: {port: 1}}
    - script:
        content: echo printed $(echo apply)-only-password
