apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: deletion}
spec:
  description: A deleted Pod is stopped and then removed, well before its grace period is over.
  steps:
  - try:
    - apply: {file: ../pod.yaml}
    - wait: {apiVersion: v1, kind: Pod, name: web, for: {condition: {name: Ready}}}
    - delete: {file: ../pod.yaml}
    - sequence:
        events:
        - appears: {apiVersion: v1, kind: Pod, status: {phase: Failed}}
        - disappears: {apiVersion: v1, kind: Pod, metadata: {name: web}}
