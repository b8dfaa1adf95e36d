apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: it}
spec:
  timeouts: {apply: 30s, exec: 30s}
  invariants:
  - never: {until: {apiVersion: v1, kind: ConfigMap, metadata: {name: ready}}, resource: {apiVersion: v1, kind: ConfigMap, metadata: {name: late}}}
  steps:
  - try:
    - sleep: {duration: 1ms}
    finally:
    - script: {content: for name in ready late; do kubectl -n $NAMESPACE create configmap $name; done}
  - try:
    - sleep: {duration: 1ms}
