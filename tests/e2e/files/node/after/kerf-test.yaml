apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: after}
spec:
  description: With `after`, a Pod runs first, and a later rule cancels the fate that was due.
  steps:
  - try:
    - simulate: {name: web, becomes: Failed, after: 1h}
    - apply: {file: ../pod.yaml}
    - wait: {apiVersion: v1, kind: Pod, name: web, for: {condition: {name: Ready}}}
    - simulate: {name: web, becomes: Succeeded, after: 100ms}
    - transition:
        resource: {apiVersion: v1, kind: Pod, metadata: {name: web}}
        through: [Pending, Running, Succeeded]
        never: [Failed]
