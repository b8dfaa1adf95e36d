apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: a}
spec:
  timeouts: {apply: 30s, exec: 1m}
  steps:
  - try:
    - script:
        content: head -c 20000000 /dev/zero
        check: {"(contains($stdout, 'bad'))": false}
