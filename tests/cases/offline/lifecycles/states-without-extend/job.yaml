apiVersion: kerf/v1alpha1
kind: Lifecycle
spec:
  group: batch
  kind: Job
  states: [Held]
