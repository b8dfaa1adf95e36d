apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: it}
spec:
  timeouts: {apply: 1m, exec: 1m}
  steps:
  - try:
    - apply: {file: crd.yaml}
    - apply:
        resource:
          apiVersion: __UNIQUE__.example.com/v1
          kind: Run
          metadata: {name: r}
          status:
            phase: Broken
            why: no disk
            history:
              "0": {phase: Queued}
              "1": {phase: Broken}
              "2": {phase: Broken}
              "3": {phase: Broken}
    - transition:
        timeout: 2s
        resource: {apiVersion: __UNIQUE__.example.com/v1, kind: Run, metadata: {name: r}}
        through: [Queued, Done]
