apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: late-tree}
spec:
  timeouts: {apply: 30s, exec: 1m}
  steps:
  - try:
    # The tree is not known before the first operation, so its history is opened late.
    - script: {content: 'echo "{apiVersion: v1, kind: Event, reason: FailedCreate}" > tree.yaml'}
    - script:
        content: |
          (sleep 1; kubectl --kubeconfig "$EVENTS" -n "$NAMESPACE" create -f event.yaml) >/dev/null 2>&1 &
    - never:
        file: tree.yaml
        for: 1h
