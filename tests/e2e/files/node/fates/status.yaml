# A kubelet sets DisruptionTarget only when the node itself runs short, which a test cannot safely cause.
# It also removes an evicted container at once, and at times before it has read how that ended. It then reports
# ContainerStatusUnknown, which is read here as the kill that it was.
apiVersion: v1
kind: Pod
metadata: {name: subject}
status:
  (join(' ', [phase, reason][?@])): ($expected.phase)
  (conditions[?type != 'DisruptionTarget'].join(' ', [type, status, reason][?@])): ($expected.conditions)
  ? >-
    ([initContainerStatuses, containerStatuses][] | [].{ready: ready, started: started, state:
    regex_replace_all('ContainerStatusUnknown 137.*', join(' ', [
    keys(state), state.*.reason, map(&to_string(@), state.*.exitCode),
    lastState.terminated && ['after', lastState.terminated.reason, to_string(lastState.terminated.exitCode)]
    ][]), 'Error 137')})
  : ($expected.containers)
