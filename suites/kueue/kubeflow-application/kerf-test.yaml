apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: kubeflow-application}
spec:
  description: Kubeflow's application behind a full quota has no Pod until it is admitted, and is resumed within 2 s of that.
  requires: {apis: [kueue.x-k8s.io/v1beta2, sparkoperator.k8s.io/v1beta2], nodes: true}
  locks: [spark]
  bindings: [{name: name, value: pi}]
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
  - use: {template: "kerf:spark/driver-account.yaml"}
  - use: {template: "kerf:kueue/full-quota.yaml"}
  - name: waits
    try:
    - apply: {file: pi.yaml}
    - assert: {file: "kerf:kueue/queued.yaml"}
    - always: {file: "kerf:kueue/queued.yaml", for: 2s}
  - use: {template: "kerf:kueue/free-quota.yaml"}
  - use: {template: "kerf:kueue/kubeflow/resumes.yaml"}
  # On admission Kueue edits the spec, which the operator takes for a rerun: PENDING_RERUN is no fault here.
  - name: completes
    try:
    - transition:
        resource: {apiVersion: sparkoperator.k8s.io/v1beta2, kind: SparkApplication, metadata: {name: pi}}
        through: [SUBMITTED, RUNNING, COMPLETED]
        timeout: 10m
