apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: a}
spec:
  timeouts: {apply: 30s, exec: 1m}
  steps:
  - try:
    - script:
        shell: bash
        content: set -m; sleep 600 >/dev/null 2>&1 & echo $! > child
    - script: {content: kill -0 $(cat child)}
