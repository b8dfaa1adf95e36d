apiVersion: kerf/v1alpha1
kind: Lifecycle
spec:
  group: batch
  kind: Job
  extend: true
  states: [Held]
  failures: [Hold]
