apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: stray}
spec:
  timeouts: {apply: 30s, exec: 1m}
  steps:
  - try:
    - apply:
        resource:
          apiVersion: v1
          kind: Service
          metadata: {name: own}
          spec:
            selector: {a: b}
            ports: [{port: 80}]
    - script:
        content: |
          kubectl create clusterrole stray --verb get --resource pods &&
            kubectl -n $NAMESPACE create secret generic stray
    - leftovers: {timeout: 100ms}
