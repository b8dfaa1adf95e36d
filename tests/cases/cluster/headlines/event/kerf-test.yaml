apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: it}
spec:
  timeouts: {apply: 1m, exec: 1m}
  steps:
  - try:
    - apply:
        resource:
          apiVersion: v1
          kind: Event
          metadata: {name: migrate.18f48b0640fb4999}
          involvedObject: {kind: Job, name: migrate, namespace: ($namespace)}
          reason: FailedCreate
          message: serviceaccount "migrate" not found
    - never: {for: 1m, resource: {apiVersion: v1, kind: Event, reason: FailedCreate}}
