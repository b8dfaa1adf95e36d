apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: a}
spec:
  timeouts: {apply: 30s, exec: 1m}
  steps:
  - try:
    - command:
        entrypoint: echo
        args: ['${OWN}!', '[${EMPTY}]', '[$SHADOWED]', $NOT_SET, $$OWN]
        env: [{name: OWN, value: own}, {name: SHADOWED, value: ""}]
        check: {($stdout): "own! [] [] $NOT_SET $OWN\n"}
