apiVersion: kerf/v1alpha1
kind: Lifecycle
metadata:
  name: job
spec:
  group: batch
  kind: Job
  state: >-
    (let $true = (status.conditions || `[]`)[?status == 'True'].type in
    (contains($true, 'Failed') && 'Failed')
    || (contains($true, 'Complete') && 'Complete')
    || ((spec.suspend || contains($true, 'Suspended')) && 'Suspended')
    || ((status.startTime || status.active) && 'Running')
    || 'Pending')
  reason: (status.conditions[?status == 'True'].message | [-1])
  states: [Pending, Suspended, Running, Complete, Failed]
  failures: [Failed]
  final: [Complete, Failed]
