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
        resource: {apiVersion: sparkoperator.k8s.io/v1beta2, kind: SparkApplication, metadata: {name: pi}}
        through: [RESUMING]
  - name: the-simulated-driver-ends
    if: ($nodes == 'simulated')
    try:
    - assert:
        timeout: 10m
        resource:
          apiVersion: sparkoperator.k8s.io/v1beta2
          kind: SparkApplication
          metadata: {name: pi}
          status: {applicationState: {state: RUNNING}}
    - simulate: {name: pi-driver, becomes: Succeeded}
  - use: {template: "kerf:spark/kubeflow/completes.yaml"}
