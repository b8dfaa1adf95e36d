apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata:
  name: a
spec:
  steps:
  - try:
    - script:
        env: [{name: VALUES, value: (to_string($values))}]
        content: echo $VALUES >>"$LOG"
