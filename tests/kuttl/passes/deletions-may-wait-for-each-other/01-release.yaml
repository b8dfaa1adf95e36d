apiVersion: kuttl.dev/v1beta1
kind: TestStep
commands:
- script: |
    (
      kubectl wait -n $NAMESPACE --for delete configmap/subnet --timeout 60s
      kubectl patch -n $NAMESPACE configmap network --type merge -p '{"metadata":{"finalizers":null}}'
    ) >/dev/null 2>&1 &
