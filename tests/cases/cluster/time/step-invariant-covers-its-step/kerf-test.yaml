apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: it}
spec:
  timeouts: {exec: 1m}
  steps:
  - try:
    - script:
        content: |
          kubectl create configmap blink -n $NAMESPACE &&
            kubectl delete configmap blink -n $NAMESPACE --wait=false
  - invariants:
    - never:
        resource: {apiVersion: v1, kind: ConfigMap, metadata: {name: blink}}
    try:
    - sleep: {duration: 1ms}
  - try:
    - script:
        content: |
          kubectl create configmap blink -n $NAMESPACE &&
            kubectl delete configmap blink -n $NAMESPACE --wait=false
