apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata:
  name: sound
spec:
  steps:
  - try:
    - script:
        content: |
          set -e
          grep a b
          echo done
