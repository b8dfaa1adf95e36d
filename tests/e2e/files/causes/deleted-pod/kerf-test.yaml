apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: it}
spec:
  timeouts: {apply: 1m, exec: 1m}
  steps:
  - try:
    - apply:
        resource:
          apiVersion: v1
          kind: Pod
          metadata: {name: p}
          spec:
            restartPolicy: Never
            containers:
            - {name: c, image: 'busybox:1.36', command: [sh, -c, echo no $((1 + 1))nd chance; exit 7]}
    - assert:
        timeout: 2m
        resource: {apiVersion: v1, kind: Pod, metadata: {name: p}, status: {phase: Failed}}
    - description: as an operator does that gives up
      delete: {timeout: 1m, ref: {apiVersion: v1, kind: Pod, name: p}}
    - assert:
        timeout: 1ms
        resource: {apiVersion: v1, kind: Pod, metadata: {name: p}, status: {phase: Succeeded}}
