apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: pi}
spec:
  description: Spark's pi completes, and its executors are cleaned up.
  requires: {apis: [sparkoperator.k8s.io/v1beta2]}
  if: ($nodes != 'none')
  locks: [spark]
  bindings: [{name: name, value: pi}]
  steps:
  - use: {template: "kerf:spark/driver-account.yaml"}
  - name: completes
    try:
    - apply: {file: pi.yaml}
    - transition:
        resource: &pi {apiVersion: sparkoperator.k8s.io/v1beta2, kind: SparkApplication, metadata: {name: pi}}
        through: [SUBMITTED, RUNNING]
        timeout: 10m
    - simulate:
        name: pi-driver
        becomes: ($values.fault == 'missing-file' && 'Failed' || 'Succeeded')
    - transition: {resource: *pi, through: [COMPLETED], timeout: 10m}
    - if: ($nodes == 'real')
      logs: {name: pi-driver, contains: Pi is roughly 3.}
  # It is the driver that makes the executors.
  - if: ($nodes == 'real')
    use: {template: "kerf:spark/kubeflow/executors-cleaned-up.yaml"}
