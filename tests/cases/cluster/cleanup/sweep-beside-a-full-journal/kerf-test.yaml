apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: a}
spec:
  timeouts: {apply: 30s, exec: 1m}
  steps:
  - try:
    - apply: {resource: {apiVersion: v1, kind: ConfigMap, metadata: {name: map-1}}}
    - apply: {resource: {apiVersion: v1, kind: ConfigMap, metadata: {name: map-2}}}
    - apply: {resource: {apiVersion: v1, kind: ConfigMap, metadata: {name: map-3}}}
    - apply: {resource: {apiVersion: v1, kind: ConfigMap, metadata: {name: map-4}}}
    - script:
        content: kerf sweep
        check: {($stdout): "Nothing was left behind\n"}
