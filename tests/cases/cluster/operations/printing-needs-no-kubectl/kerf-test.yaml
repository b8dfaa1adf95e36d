apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: it}
spec:
  timeouts: {apply: 30s}
  steps:
  - try:
    - apply:
        resource:
          apiVersion: v1
          kind: Pod
          metadata: {name: p}
          spec:
            schedulerName: none
            containers: [{name: c, image: seen-by-get}]
    - apply:
        resource:
          apiVersion: v1
          kind: Event
          metadata: {name: e}
          involvedObject: {kind: Pod, name: p, namespace: ($namespace)}
          message: seen-by-events
    - get: {apiVersion: v1, kind: Pod}
    - get: {apiVersion: v1, kind: Pod, name: p, format: json}
    - describe: {apiVersion: v1, kind: Pod, name: p}
    - events: {}
    - podLogs: {selector: a=none}
    - assert:
        timeout: 1ms
        resource: {apiVersion: v1, kind: ConfigMap, metadata: {name: the-end}}
