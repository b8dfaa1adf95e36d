apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: a}
spec:
  timeouts: {apply: 30s, exec: 1m}
  steps:
  - try:
    - script:
        content: printf 'out\n'; printf err >&2; exit 3
        check: {($stdout): "out\n", ($stderr): err, ($error): exit status 3}
