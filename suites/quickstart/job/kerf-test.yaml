apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: job}
spec:
  description: A suspended Job has no Pod. Once resumed it runs, and fails at its deadline.
  requires: {controllers: true}
  steps:
  # Run with `--set suspend=false` to see this step fail.
  - name: stays-suspended
    invariants:
    - never:
        resource: {apiVersion: v1, kind: Pod}
    try:
    - apply: {file: report.yaml}
    - transition:
        resource: {apiVersion: batch/v1, kind: Job, metadata: {name: report}}
        through: [Suspended]

  - name: runs-into-its-deadline
    try:
    - patch:
        resource: {apiVersion: batch/v1, kind: Job, metadata: {name: report}, spec: {suspend: false}}
    - transition:
        resource: {apiVersion: batch/v1, kind: Job, metadata: {name: report}}
        through: [Suspended, Running, Failed]
    - assert:
        resource:
          apiVersion: batch/v1
          kind: Job
          metadata: {name: report}
          status:
            +.conditions:
            - {type: Failed, status: "True", reason: DeadlineExceeded}
