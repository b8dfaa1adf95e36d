apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: unqueued-application}
spec:
  description: An application without a queue label gets no Workload, however briefly.
  requires: {apis: [spark.apache.org/v1, kueue.x-k8s.io/v1beta2]}
  bindings: [{name: name, value: pi}]
  invariants:
  - never: {file: "kerf:kueue/workload.yaml"}
  steps:
  - use: {template: "kerf:spark/driver-account.yaml"}
  - try:
    - apply: {file: ../succeeds/pi.yaml}
  - use: {template: "kerf:spark/apache/runs.yaml"}
