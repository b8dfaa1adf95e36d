apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: it}
spec:
  timeouts: {apply: 1m, exec: 1m}
  steps:
  - try:
    - apply:
        resource: {apiVersion: v1, kind: ConfigMap, metadata: {name: held, finalizers: [example.com/hold]}}
    - script: {content: kubectl delete configmap held -n $NAMESPACE --wait=false}
    - error: {timeout: 1ms, resource: {apiVersion: v1, kind: ConfigMap, metadata: {name: held}}}
    finally:
    - script:
        content: |
          kubectl patch configmap held -n $NAMESPACE -p '{"metadata": {"finalizers": null}}'
