apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata:
  name: poll
spec:
  steps:
  - try:
    - script:
        content: |
          if grep a b; then exit 0; fi
          cat b
          exit 1
