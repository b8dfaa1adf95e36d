apiVersion: kerf/v1alpha1
kind: Lifecycle
spec:
  group: spark.apache.org
  kind: SparkApplication
  extend: true
  states: [Preempted]
  failures: [Preempted]
  reason: (status.note)
---
apiVersion: kerf/v1alpha1
kind: Lifecycle
spec:
  group: spark.apache.org
  kind: SparkApplication
  extend: true
  states: [Archived]
  final: [Archived]
  leadsTo: {TerminatedWithoutReleaseResources: [Archived]}
