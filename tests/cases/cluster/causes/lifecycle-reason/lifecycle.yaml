apiVersion: kerf/v1alpha1
kind: Lifecycle
spec:
  group: __UNIQUE__.example.com
  kind: Run
  state: (status.phase)
  reason: (status.why)
  states: [Queued, Working, Done, Broken, Released]
  failures: [Broken]
  final: [Released]
