apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: it}
spec:
  timeouts: {apply: 30s, exec: 30s}
  steps:
  - try:
    - script: {content: kubectl get clusterrole $UNIQUE || kubectl create clusterrole $UNIQUE --verb get --resource pods}
    - leftovers:
        timeout: 1s
        allow:
        - (metadata.name != '__UNIQUE__'): true # what other tests make meanwhile
