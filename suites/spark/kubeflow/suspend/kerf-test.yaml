apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: suspend}
spec:
  description: A running application gives up its Pods when suspended, and completes when resumed.
  requires: {apis: [sparkoperator.k8s.io/v1beta2]}
  if: ($nodes != 'none')
  locks: [spark]
  bindings: [{name: name, value: pi}]
  steps:
  - use: {template: "kerf:spark/driver-account.yaml"}
  - try:
    - apply: {file: pi.yaml}
  - use: {template: "kerf:spark/kubeflow/suspends.yaml"}
  - name: resumes
    try:
    - patch:
        resource: {apiVersion: sparkoperator.k8s.io/v1beta2, kind: SparkApplication, metadata: {name: pi}, spec: {suspend: false}}
    - transition:
        resource: &pi {apiVersion: sparkoperator.k8s.io/v1beta2, kind: SparkApplication, metadata: {name: pi}}
        through: [RESUMING, SUBMITTED, RUNNING]
        never: [PENDING_RERUN]
        timeout: 10m
    - simulate: {name: pi-driver, becomes: Succeeded}
    - transition: {resource: *pi, through: [COMPLETED], never: [PENDING_RERUN], timeout: 10m}
