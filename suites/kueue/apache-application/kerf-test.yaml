apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: apache-application}
spec:
  description: Apache's application behind a full quota has no Pod until it is admitted, and starts within 2 s of that.
  requires: {apis: [kueue.x-k8s.io/v1beta2, spark.apache.org/v1], nodes: true}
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
    - assert: {file: "kerf:kueue/apache-application/queued.yaml"}
    - always: {file: "kerf:kueue/apache-application/queued.yaml", for: 2s}
  - use: {template: "kerf:kueue/free-quota.yaml"}
  - use: {template: "kerf:kueue/apache-application/resumes.yaml"}
  - use: {template: "kerf:spark/apache/runs.yaml"}
