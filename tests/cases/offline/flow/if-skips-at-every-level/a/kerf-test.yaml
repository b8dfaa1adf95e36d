apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: a}
spec:
  steps:
  - if: ($values.slow == `true`)
    try:
    - script: {content: echo wrong >> $LOG}
  - try:
    - if: (`false`)
      script: {content: 'false'}
    - script: {content: echo right >> $LOG}
