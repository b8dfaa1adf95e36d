apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: edit}
spec:
  description: An edit of a running application replaces its driver.
  requires: {apis: [sparkoperator.k8s.io/v1beta2]}
  # A real driver may finish before the edit comes.
  if: ($nodes == 'simulated')
  locks: [spark]
  steps:
  - use: {template: "kerf:spark/driver-account.yaml"}
  - name: runs
    try:
    - apply: {file: ../pi/pi.yaml}
    - transition:
        resource: {apiVersion: sparkoperator.k8s.io/v1beta2, kind: SparkApplication, metadata: {name: pi}}
        through: [SUBMITTED, RUNNING]
        timeout: 10m
  - name: follows-an-edit
    try:
    - patch:
        resource:
          apiVersion: sparkoperator.k8s.io/v1beta2
          kind: SparkApplication
          metadata: {name: pi}
          spec: {driver: {labels: {edition: second}}}
    - assert:
        timeout: 10m
        resource: {apiVersion: v1, kind: Pod, metadata: {name: pi-driver, labels: {edition: second}}}
    - assert:
        timeout: 2m
        resource:
          apiVersion: sparkoperator.k8s.io/v1beta2
          kind: SparkApplication
          metadata: {name: pi}
          status: {applicationState: {state: RUNNING}}
