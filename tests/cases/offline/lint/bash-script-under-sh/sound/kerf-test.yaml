apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata:
  name: sound
spec:
  steps:
  - try:
    - script:
        shell: bash
        content: if [[ $A != b ]]; then exit 1; fi
