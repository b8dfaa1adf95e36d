apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: json}
spec:
  timeouts: {apply: 1m, exec: 1m}
  steps:
  - try:
    - script:
        content: kubectl create secret generic s -n $NAMESPACE --from-literal key=$(echo json)-only-password
    - description: the server's refusal of an ill-typed patch quotes the whole stored object
      patch:
        timeout: 1s
        type: json
        resource: {apiVersion: v1, kind: Secret, metadata: {name: s}}
        operations:
        - {op: add, path: /stringData, value: {port: 1, key: "(concat('added-', 'only-password'))"}}
    - script:
        content: echo printed $(echo json)-only-password
