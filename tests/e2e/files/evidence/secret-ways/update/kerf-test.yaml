apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: update}
spec:
  timeouts: {apply: 1m, exec: 1m}
  steps:
  - try:
    - script:
        content: kubectl create secret generic s -n $NAMESPACE --from-literal key=$(echo update)-only-password
    - update: {resource: {apiVersion: v1, kind: Secret, metadata: {name: s}}}
    - script:
        content: echo printed $(echo update)-only-password
