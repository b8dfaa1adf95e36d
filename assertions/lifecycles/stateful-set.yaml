apiVersion: kerf/v1alpha1
kind: Lifecycle
metadata:
  name: stateful-set
spec:
  group: apps
  kind: StatefulSet
  # Complete is when it has just the Pods that are wanted, all are ready, and those at or above the partition are
  # up to date. `kubectl rollout status` asks the same, but does not wait for surplus Pods to go.
  state: >-
    (let $wanted = not_null(spec.replicas, `1`) in
    ((status.observedGeneration || `0`) >= metadata.generation
    && (status.replicas || `0`) == $wanted
    && (status.readyReplicas || `0`) >= $wanted
    && (status.updatedReplicas || `0`) >= $wanted - (spec.updateStrategy.rollingUpdate.partition || `0`)
    && 'Complete')
    || 'Progressing')
  reason: >-
    (join(' ', [to_string(status.readyReplicas || `0`), 'of', to_string(not_null(spec.replicas, `1`)),
    'Pods are ready, and', to_string(status.updatedReplicas || `0`), 'up to date']))
  states: [Progressing, Complete]
