apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: it}
spec:
  timeouts: {apply: 1m, exec: 1m}
  steps:
  - try:
    - apply:
        resource: {apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {state: one}}
        outputs: [{name: it, value: (metadata.name)}]
    - assert:
        timeout: 200ms
        resource: {apiVersion: v1, kind: ConfigMap, metadata: {name: ($it)}, data: {state: one}}
    - script:
        content: |
          echo ran >> $LOG
          kubectl patch configmap a -n $NAMESPACE -p '{"data": {"state": "two"}}'
    - assert:
        timeout: 200ms
        resource: {apiVersion: v1, kind: ConfigMap, metadata: {name: ($it)}, data: {state: three}}
