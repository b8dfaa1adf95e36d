apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: a}
spec:
  timeouts: {apply: 30s, exec: 1m}
  steps:
  - try:
    - script:
        content: |
          kubectl -n $NAMESPACE create secret generic s --from-literal pw=$UNIQUE-pw
          kubectl -n $NAMESPACE create configmap c --from-literal pw=$UNIQUE-pw
          echo $UNIQUE-pw
    - assert:
        timeout: 1s
        resource: {apiVersion: v1, kind: ConfigMap, metadata: {name: c}, data: {pw: other}}
