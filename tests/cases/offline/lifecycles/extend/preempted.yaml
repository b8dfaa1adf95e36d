apiVersion: kerf/v1alpha1
kind: Lifecycle
spec:
  group: spark.apache.org
  kind: SparkApplication
  extend: true
  states: [Preempted]
