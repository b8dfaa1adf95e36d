apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: late}
spec:
  timeouts: {apply: 30s, exec: 1m}
  steps:
  - try:
    # It is longer than the Rust test waits, so the last read before a timeout cannot pass it.
    - assert: {timeout: 1h, resource: {apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {state: new}}}
