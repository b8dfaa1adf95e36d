apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: suspend}
spec:
  description: A running application gives up its Pods when suspended, and completes when resumed.
  requires: {apis: [sparkoperator.k8s.io/v1beta2], nodes: true}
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
  - use: {template: "kerf:spark/kubeflow/completes.yaml"}
