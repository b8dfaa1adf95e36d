# A kubelet sets DisruptionTarget only when the node itself runs short, which a test cannot safely cause.
apiVersion: v1
kind: Pod
metadata: {name: subject}
status:
  (join(' ', [phase, reason][?@])): ($expected.phase)
  (conditions[?type != 'DisruptionTarget'].join(' ', [type, status, reason][?@])): ($expected.conditions)
  ? >-
    ([initContainerStatuses, containerStatuses][] | [].{ready: ready, started: started, state: join(' ', [
    keys(state), state.*.reason, map(&to_string(@), state.*.exitCode),
    lastState.terminated && ['after', lastState.terminated.reason, to_string(lastState.terminated.exitCode)]
    ][])})
  : ($expected.containers)
