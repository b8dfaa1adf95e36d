apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: ready-http}
spec:
  steps:
  - try:
    - operator:
        name: healthy
        command: &command [python3, health.py, (to_string($values.port)), (to_string($values.refusals))]
        ready: &ready
          http: (join('', ['http://127.0.0.1:', to_string($values.port), '/readyz']))
    - script: {content: echo the test goes on >>"$LOG"}
    - if: ($values.twice || `false`)
      operator: {name: second, command: *command, ready: *ready}
