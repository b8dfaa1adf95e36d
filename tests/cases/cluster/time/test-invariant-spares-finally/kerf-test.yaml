apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: it}
spec:
  timeouts: {exec: 1m}
  invariants:
  - never: {resource: {apiVersion: v1, kind: ConfigMap, metadata: {name: blink}}}
  steps:
  - try:
    - sleep: {duration: 1ms}
    finally:
    - script:
        content: |
          kubectl create configmap blink -n $NAMESPACE &&
            kubectl delete configmap blink -n $NAMESPACE --wait=false
  - try:
    - sleep: {duration: 1ms}
