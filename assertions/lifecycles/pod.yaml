apiVersion: kerf/v1alpha1
kind: Lifecycle
metadata:
  name: pod
spec:
  kind: Pod
  state: (status.phase)
  reason: >-
    (status.message
    || ([status.initContainerStatuses, status.containerStatuses][] | [?state.terminated.exitCode > `0`] | [0]
    | @ && join(' ', ['container', name, 'exited with', to_string(state.terminated.exitCode)]))
    || (status.conditions[?type == 'PodScheduled'].message | [0]))
  states: [Pending, Running, Succeeded, Failed, Unknown]
  failures: [Failed]
  final: [Succeeded, Failed]
