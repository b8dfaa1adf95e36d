apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: restarts}
spec:
  description: A crashing container is restarted again and again, until it is told to run.
  steps:
  - try:
    - simulate: {becomes: CrashLoopBackOff}
    - apply:
        resource:
          apiVersion: v1
          kind: Pod
          metadata: {name: web}
          spec: {containers: [{name: main, image: "busybox:1.36"}]}
    - assert:
        resource:
          apiVersion: v1
          kind: Pod
          status:
            (containerStatuses[?restartCount >= `2`].name): [main]
    - simulate: {becomes: Running}
    - always:
        for: 500ms
        resource:
          apiVersion: v1
          kind: Pod
          metadata: {name: web}
          status: {containerStatuses: [{ready: true}]}
