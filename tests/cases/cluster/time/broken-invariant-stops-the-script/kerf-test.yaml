apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: it}
spec:
  timeouts: {exec: 10m}
  steps:
  - try:
    - apply:
        resource:
          apiVersion: v1
          kind: ConfigMap
          metadata: {name: a}
          data: {state: up}
  - invariants:
    - always:
        resource:
          apiVersion: v1
          kind: ConfigMap
          metadata: {name: a}
          data: {state: up}
    try:
    - script:
        content: |
          sleep 600 & echo $! > child
          kubectl patch configmap a -n $NAMESPACE -p '{"data": {"state": "down"}}'
          wait
    catch:
    - script: {content: echo caught >> $LOG}
