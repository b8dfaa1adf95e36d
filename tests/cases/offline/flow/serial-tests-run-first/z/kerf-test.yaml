apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: z}
spec:
  concurrent: false
  steps:
  - try:
    - script: {content: '[ ! -e ../here ] && [ ! -e ../there ]'}
