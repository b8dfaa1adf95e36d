apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: secrets}
spec:
  steps:
  - try:
    - operator: {name: chatty, command: [sh, chatty.sh], timeout: 1m}
