apiVersion: kerf/v1alpha1
kind: Lifecycle
spec:
  kind: Job
  extend: true
  states: [Held]
