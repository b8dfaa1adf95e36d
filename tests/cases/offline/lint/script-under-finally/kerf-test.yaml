apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata:
  name: tidy
spec:
  steps:
  - try:
    - sleep: {duration: 1ms}
    catch:
    - script:
        content: |
          kubectl get pods
          kubectl get events
    finally:
    - script:
        content: |
          helm uninstall operator
          kubectl delete namespace operator
