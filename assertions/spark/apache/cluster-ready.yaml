# The SparkCluster $name becomes healthy, and its workers ready.
apiVersion: chainsaw.kyverno.io/v1alpha1
kind: StepTemplate
metadata: {name: cluster-ready}
spec:
  try:
  - transition:
      resource: {apiVersion: spark.apache.org/v1, kind: SparkCluster, metadata: {name: ($name)}}
      through: [Submitted, RunningHealthy]
      exactly: true
      timeout: 10m
  # The operator says RunningHealthy once it has created the StatefulSets, before any worker is ready.
  - assert: {file: "kerf:spark/apache/workers-ready.yaml", timeout: 10m}
