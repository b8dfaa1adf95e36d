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
              image: busybox:1.36
              command: [sh, -c, sleep 1; exec tail /dev/zero]
              resources: {limits: {memory: 32Mi}}
    - description: waits for the trouble, so that the next check need not wait for a timeout
      assert:
        timeout: 2m
        resource:
          apiVersion: v1
          kind: Pod
          metadata: {name: p}
          (contains(to_string(status), 'OOMKilled')): true
    - assert:
        timeout: 1ms
        resource: {apiVersion: v1, kind: Pod, metadata: {name: p}, status: {phase: Succeeded}}
