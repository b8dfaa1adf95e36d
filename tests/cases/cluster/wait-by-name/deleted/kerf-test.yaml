apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: it}
spec:
  timeouts: {apply: 30s, exec: 30s}
  steps:
  - try:
    - apply: {resource: {apiVersion: v1, kind: ConfigMap, metadata: {name: first, labels: {crew: deck}}, data: {state: awake}}}
    - apply: {resource: {apiVersion: v1, kind: ConfigMap, metadata: {name: second, labels: {crew: deck}}, data: {state: asleep}}}
    - script: {content: sh meanwhile.sh >/dev/null 2>&1 &}
    - wait:
        apiVersion: v1
        kind: ConfigMap
        selector: crew=deck
        timeout: 1m
        for: {jsonPath: {path: '{.data.state}', value: awake}}
