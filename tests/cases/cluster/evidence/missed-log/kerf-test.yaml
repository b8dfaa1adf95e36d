apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: it}
spec:
  timeouts: {apply: 1m, exec: 1m}
  steps:
  - try:
    - assert: {timeout: 2m, resource: {apiVersion: v1, kind: ServiceAccount, metadata: {name: default}}}
    - script:
        content: |
          kubectl -n $NAMESPACE run driver --image i --restart Never
          kubectl -n $NAMESPACE patch pod driver --subresource status --patch-file running.yaml
          kubectl -n $NAMESPACE delete pod driver
    - assert: {timeout: 1ms, resource: {apiVersion: v1, kind: Pod, metadata: {name: driver}}}
