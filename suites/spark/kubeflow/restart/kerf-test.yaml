apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: restart}
spec:
  description: Under a policy of one retry, a failing application is run twice.
  requires: {apis: [sparkoperator.k8s.io/v1beta2]}
  if: ($nodes != 'none')
  locks: [spark]
  steps:
  - use: {template: "kerf:spark/driver-account.yaml"}
  - try:
    - simulate: {name: missing-driver, becomes: Failed, exitCode: 2}
    - apply: {file: missing.yaml}
    - transition:
        resource: {apiVersion: sparkoperator.k8s.io/v1beta2, kind: SparkApplication, metadata: {name: missing}}
        through: [SUBMITTED, FAILING, PENDING_RERUN, SUBMITTED, FAILING, FAILED]
        timeout: 10m
    - assert:
        resource:
          apiVersion: sparkoperator.k8s.io/v1beta2
          kind: SparkApplication
          metadata: {name: missing}
          status: {executionAttempts: 2}
