apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: held}
spec:
  steps:
  - try:
    - script:
        timeout: 1m
        content: |
          echo "$NAMESPACE" > namespace
          echo '{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a", "finalizers": ["example.com/hold"]}}' |
            kubectl create --namespace "$NAMESPACE" --filename -
