apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: it}
spec:
  timeouts: {apply: 1m, exec: 1m}
  steps:
  - try:
    - operator:
        name: clerk
        command: [sh, clerk.sh]
        env: [{name: WATCHED, value: ($namespace)}]
        ready: {logs: done}
        timeout: 1m
    - assert: {timeout: 1ms, resource: {apiVersion: v1, kind: Service, metadata: {name: web}}}
