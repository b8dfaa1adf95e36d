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
            terminationGracePeriodSeconds: 0
            containers:
            - name: c
              image: localhost:1/absent:1
    - description: waits for the trouble, so that the next check need not wait for a timeout
      assert:
        timeout: 2m
        resource:
          apiVersion: v1
          kind: Pod
          metadata: {name: p}
          (contains(to_string(status), 'ImagePull')): true
    - assert:
        timeout: 1ms
        resource: {apiVersion: v1, kind: Pod, metadata: {name: p}, status: {phase: Succeeded}}
