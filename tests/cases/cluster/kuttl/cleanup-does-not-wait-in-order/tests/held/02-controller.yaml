apiVersion: kuttl.dev/v1beta1
kind: TestStep
commands:
- background: true
  script: |
    kubectl wait -n $NAMESPACE --for delete configmap/subnet --timeout 60s
    kubectl patch -n $NAMESPACE configmap network --type merge -p '{"metadata":{"finalizers":null}}'
