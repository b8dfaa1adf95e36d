apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: allowed}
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
    - script:
        content: '(sleep 0.3; kubectl -n $NAMESPACE delete secret stray) >/dev/null 2>&1 &'
    - leftovers:
        timeout: 2m
        allow: [{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole}]
    - script: {content: kubectl delete clusterrole stray}
