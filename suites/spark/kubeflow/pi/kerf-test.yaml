apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: pi}
spec:
  description: Spark's pi completes, and its executors are cleaned up.
  requires: {apis: [sparkoperator.k8s.io/v1beta2], nodes: true}
  locks: [spark]
  bindings: [{name: name, value: pi}]
  steps:
  - use: {template: "kerf:spark/driver-account.yaml"}
  - name: completes
    try:
    - apply: {file: pi.yaml}
    - transition:
        resource: {apiVersion: sparkoperator.k8s.io/v1beta2, kind: SparkApplication, metadata: {name: pi}}
        through: [SUBMITTED, RUNNING, COMPLETED]
        timeout: 10m
    - logs: {name: pi-driver, contains: Pi is roughly 3.}
  - use: {template: "kerf:spark/kubeflow/executors-cleaned-up.yaml"}
