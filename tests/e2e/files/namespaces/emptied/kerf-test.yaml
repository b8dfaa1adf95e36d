apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: emptied}
spec:
  steps:
  - try:
    - apply: {file: crd.yaml}
    - script:
        timeout: 1m
        content: |
          set -e
          echo "$NAMESPACE" > namespace
          kubectl wait --for=condition=Established --filename crd.yaml
          kubectl create --namespace "$NAMESPACE" --filename objects.yaml
    skipDelete: true
