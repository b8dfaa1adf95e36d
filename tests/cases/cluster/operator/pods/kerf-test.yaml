apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: pods}
spec:
  timeouts: {exec: 1m}
  steps:
  - try:
    - apply:
        resource:
          apiVersion: apps/v1
          kind: Deployment
          metadata: {name: manager}
          spec:
            replicas: 2
            selector: {matchLabels: {app: manager}}
            template:
              metadata: {labels: {app: manager}}
              spec: {containers: [{name: manager, image: manager}]}
    - description: there is no node, so this makes the Pods Ready
      script: {content: sh kubelet.sh >/dev/null 2>&1 &}
    - operator: {name: manager, pods: {selector: app=manager}, timeout: 1m}
    - stop: {operator: manager}
    - script: {content: kubectl -n $NAMESPACE get pods --output name | wc -l >>"$LOG"}
    - start: {operator: manager, timeout: 1m}
    - assert:
        resource: {apiVersion: apps/v1, kind: Deployment, metadata: {name: manager}, spec: {replicas: 2}}
    - never: {for: 1s, resource: {apiVersion: kerf/v1alpha1, kind: Request, write: true}}
