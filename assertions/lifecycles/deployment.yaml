apiVersion: kerf/v1alpha1
kind: Lifecycle
metadata:
  name: deployment
spec:
  group: apps
  kind: Deployment
  # Complete is when `kubectl rollout status` succeeds, and Failed is when it fails. A status from before the
  # latest change of the spec says nothing about that change.
  state: >-
    (let $wanted = not_null(spec.replicas, `1`), $updated = status.updatedReplicas || `0` in
    ((status.observedGeneration || `0`) < metadata.generation && 'Progressing')
    || (status.conditions[?type == 'Progressing' && reason == 'ProgressDeadlineExceeded'] && 'Failed')
    || ($updated >= $wanted && (status.replicas || `0`) <= $updated
    && (status.availableReplicas || `0`) >= $updated && 'Complete')
    || (spec.paused && 'Paused')
    || 'Progressing')
  reason: >-
    ((status.conditions[?type == 'ReplicaFailure' && status == 'True'].message | [0])
    || (status.conditions[?type == 'Progressing'].message | [0]))
  # No state is final: a rollout goes on after its deadline, and a lost Pod makes it Progressing again.
  states: [Progressing, Paused, Complete, Failed]
  failures: [Failed]
