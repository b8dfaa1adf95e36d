apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: cluster}
spec:
  description: A SparkCluster becomes healthy, and its workers ready.
  requires: {apis: [spark.apache.org/v1]}
  bindings: [{name: name, value: qa}]
  steps:
  - try:
    - apply: {file: qa.yaml}
  - use: {template: "kerf:spark/apache/cluster-ready.yaml"}
