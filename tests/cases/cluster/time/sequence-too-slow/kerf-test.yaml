apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: it}
spec:
  timeouts: {apply: 30s}
  steps:
  - try:
    - apply:
        resource: {apiVersion: v1, kind: ServiceAccount, metadata: {name: s}}
    - sleep: {duration: 1s}
    - apply:
        resource:
          apiVersion: v1
          kind: ConfigMap
          metadata: {name: a}
          data: {state: A}
    - delete: {ref: {apiVersion: v1, kind: ConfigMap, name: a}}
    - sequence:
        timeout: 100ms
        events:
        - appears: {apiVersion: v1, kind: ServiceAccount, metadata: {name: s}}
        - appears: {apiVersion: v1, kind: ConfigMap, metadata: {name: a}}
          within: 1ms
