apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: job}
spec:
  description: The Job controller sees the exit code of a Pod that was made after `simulate`.
  steps:
  - try:
    - simulate: {selector: job-name=report, becomes: Failed, exitCode: 3}
    - apply:
        resource:
          apiVersion: batch/v1
          kind: Job
          metadata: {name: report}
          spec:
            podFailurePolicy:
              rules: [{action: FailJob, onExitCodes: {operator: In, values: [3]}}]
            template:
              spec: {restartPolicy: Never, containers: [{name: main, image: "busybox:1.36"}]}
    - assert:
        resource:
          apiVersion: batch/v1
          kind: Job
          metadata: {name: report}
          status:
            +.conditions: [{type: Failed, status: "True", reason: PodFailurePolicy}]
