apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: job}
spec:
  description: A Job behind a full quota has no Pod until it is admitted, and starts within 2 s of that.
  requires: {apis: [kueue.x-k8s.io/v1beta2]}
  if: ($nodes != 'none')
  bindings: [{name: name, value: report}]
  invariants:
  - never:
      resource: {apiVersion: v1, kind: Pod}
      until:
        apiVersion: kueue.x-k8s.io/v1beta2
        kind: Workload
        metadata:
          (ownerReferences[0].name): ($name)
        status:
          +.conditions: [{type: Admitted, status: "True"}]
  steps:
  - use: {template: "kerf:kueue/full-quota.yaml"}
  - name: waits
    try:
    - apply: {file: job.yaml}
    - assert: {file: "kerf:kueue/queued.yaml"}
    - always: {file: "kerf:kueue/queued.yaml", for: 2s}
  - use: {template: "kerf:kueue/free-quota.yaml"}
  - use: {template: "kerf:kueue/job/resumes.yaml"}
  - name: completes
    try:
    - simulate: {selector: job-name=report, becomes: Succeeded}
    - transition:
        resource: {apiVersion: batch/v1, kind: Job, metadata: {name: report}}
        through: [Suspended, Complete]
        timeout: 5m
