apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: unqueued-cluster}
spec:
  description: A SparkCluster without a queue label gets no Workload, however briefly.
  requires: {apis: [spark.apache.org/v1, kueue.x-k8s.io/v1beta2]}
  bindings: [{name: name, value: qa}]
  invariants:
  - never: {file: "kerf:kueue/workload.yaml"}
  steps:
  - try:
    - apply: {file: ../cluster/qa.yaml}
  - use: {template: "kerf:spark/apache/cluster-ready.yaml"}
