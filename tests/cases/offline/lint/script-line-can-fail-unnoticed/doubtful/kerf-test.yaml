apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata:
  name: doubtful
spec:
  steps:
  - try:
    - script:
        content: |
          until grep a b; do
            sleep 1
          done
          grep a b
          echo done
