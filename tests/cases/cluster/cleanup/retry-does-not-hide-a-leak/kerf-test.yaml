apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: a}
spec:
  timeouts: {apply: 30s, exec: 1m}
  steps:
  - try:
    - script:
        content: if [ -e tried ]; then printf second; else touch tried; fi
        outputs: [{name: attempt, value: ($stdout)}]
    - if: ($attempt != 'second')
      apply: {resource: {apiVersion: v1, kind: ConfigMap, metadata: {name: held, finalizers: [example.com/hold]}}}
