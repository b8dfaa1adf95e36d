apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: http}
spec:
  timeouts: {apply: 30s, exec: 1m}
  steps:
  - try:
    - apply:
        resource:
          apiVersion: v1
          kind: Pod
          metadata: {name: web}
          spec: {containers: [{name: main, image: busybox}]}
    - patch:
        subresource: status
        resource:
          apiVersion: v1
          kind: Pod
          metadata: {name: web}
          status:
            phase: Running
            conditions: [{type: Ready, status: "True"}]
            containerStatuses:
            - {name: main, image: busybox, imageID: "", ready: true, restartCount: 0, state: {running: {}}}
    - http: {pod: web, port: 80}
