apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata:
  name: doubtful
spec:
  steps:
  - try:
    - script:
        content: if [[ $A != b ]]; then exit 1; fi
    - script:
        content: |
          #!/bin/bash -e
          true
