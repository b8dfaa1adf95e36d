# Each Pod really does what its fate says. So this runs on kind, where `simulate` is skipped, and on the simulated node,
# and both must show exactly the phase, conditions and container states that are written here.
apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: fates}
spec:
  timeouts: {assert: 3m, cleanup: 2m}
  scenarios:
  - name: Running
    bindings:
    - {name: fate, value: Running}
    - {name: container, value: {command: [sleep, "600"]}}
    - {name: pod, value: {}}
    - name: expected
      value:
        phase: Running
        conditions: &ready
        - PodReadyToStartContainers True
        - Initialized True
        - Ready True
        - ContainersReady True
        - PodScheduled True
        containers: [{state: running, ready: true, started: true}]

  - name: init-containers
    bindings:
    - {name: fate, value: Running}
    - {name: container, value: {command: [sleep, "600"]}}
    - name: pod
      value:
        initContainers:
        - {name: first, image: "busybox:1.36", command: ["true"]}
        - {name: sidecar, image: "busybox:1.36", command: [sleep, "600"], restartPolicy: Always}
    - name: expected
      value:
        phase: Running
        conditions: *ready
        containers:
        - {state: terminated Completed 0, ready: true, started: false}
        - {state: running, ready: true, started: true}
        - {state: running, ready: true, started: true}

  - name: NotReady
    bindings:
    - {name: fate, value: NotReady}
    - {name: container, value: {command: [sleep, "600"], readinessProbe: {exec: {command: ["false"]}}}}
    - {name: pod, value: {}}
    - name: expected
      value:
        phase: Running
        conditions: &unready
        - PodReadyToStartContainers True
        - Initialized True
        - Ready False ContainersNotReady
        - ContainersReady False ContainersNotReady
        - PodScheduled True
        containers: [{state: running, ready: false, started: true}]

  - name: Succeeded
    bindings:
    - {name: fate, value: Succeeded}
    - {name: container, value: {command: ["true"]}}
    - {name: pod, value: {}}
    - name: expected
      value:
        phase: Succeeded
        conditions:
        - PodReadyToStartContainers False
        - Initialized True PodCompleted
        - Ready False PodCompleted
        - ContainersReady False PodCompleted
        - PodScheduled True
        containers: [{state: terminated Completed 0, ready: false, started: false}]

  - name: Failed
    bindings:
    - {name: fate, value: Failed}
    - {name: container, value: {command: ["false"]}}
    - {name: pod, value: {}}
    - name: expected
      value:
        phase: Failed
        conditions: &failed
        - PodReadyToStartContainers False
        - Initialized True
        - Ready False PodFailed
        - ContainersReady False PodFailed
        - PodScheduled True
        containers: [{state: terminated Error 1, ready: false, started: false}]

  - name: OOMKilled
    bindings:
    - {name: fate, value: OOMKilled}
    - name: container
      value:
        command: [sh, -c, sleep 2; exec dd if=/dev/zero of=/dev/null bs=200M]
        resources: {limits: {memory: 32Mi}}
    - {name: pod, value: {}}
    - name: expected
      value:
        phase: Failed
        conditions: *failed
        containers: [{state: terminated OOMKilled 137, ready: false, started: false}]

  - name: Evicted
    bindings:
    - {name: fate, value: Evicted}
    - name: container
      value:
        command: [sh, -c, dd if=/dev/zero of=/scratch/big bs=1M count=8; exec sleep 600]
        volumeMounts: [{name: scratch, mountPath: /scratch}]
    - {name: pod, value: {volumes: [{name: scratch, emptyDir: {sizeLimit: 1Mi}}]}}
    - name: expected
      value:
        phase: Failed Evicted
        conditions: *failed
        containers: [{state: terminated Error 137, ready: false, started: false}]

  - name: CrashLoopBackOff
    bindings:
    - {name: fate, value: CrashLoopBackOff}
    - {name: container, value: {command: ["false"]}}
    - {name: pod, value: {restartPolicy: Always}}
    - name: expected
      value:
        phase: Running
        conditions: *unready
        containers: [{state: waiting CrashLoopBackOff after Error 1, ready: false, started: false}]

  - name: ImagePullBackOff
    bindings:
    - {name: fate, value: ImagePullBackOff}
    - {name: container, value: {image: "registry.invalid/absent:1"}}
    - {name: pod, value: {}}
    - name: expected
      value:
        phase: Pending
        conditions: *unready
        containers: [{state: waiting ImagePullBackOff, ready: false, started: false}]

  - name: Unschedulable
    bindings:
    - {name: fate, value: Unschedulable}
    - {name: container, value: {resources: {requests: {cpu: "10000"}}}}
    - {name: pod, value: {}}
    - name: expected
      value:
        phase: Pending
        conditions: [PodScheduled False Unschedulable]
        containers: []

  steps:
  - try:
    - simulate: {name: subject, becomes: ($fate)}
    - apply: {file: pod.yaml}
    - assert: {file: status.yaml}
