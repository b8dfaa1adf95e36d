apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: it}
spec:
  scenarios:
  - bindings: [{name: x, value: ($values.deep.file + $values.deep.set)}]
  bindings: [{name: x, value: ($x * `10`)}]
  steps:
  - bindings: [{name: x, value: ($x + `1`)}]
    try:
    - script:
        env: [{name: IT, value: "(to_string($x))"}]
        content: echo $IT >> $LOG
    - script:
        env:
        - name: IT
          value: "(to_string([$test.id, $test.scenarioId, $step.id, $operation.id]))"
        content: echo $IT >> $LOG
    - script:
        content: printf out
        outputs:
        - {name: a, value: ($stdout)}
        - {name: b, value: (upper($a)), scope: test}
        - {name: a, value: skipped, match: {($stdout): other}}
    finally:
    - script:
        env: [{name: IT, value: "(to_string([$a, $b]))"}]
        content: echo $IT >> $LOG
  - try:
    - script:
        env: [{name: IT, value: "(to_string($x))"}]
        content: echo $IT >> $LOG
    - script:
        env: [{name: IT, value: "(to_string($b))"}]
        content: echo $IT >> $LOG
    - script:
        env: [{name: IT, value: "(to_string($a))"}]
        content: echo $IT >> $LOG
