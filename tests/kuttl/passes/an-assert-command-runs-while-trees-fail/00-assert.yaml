apiVersion: v1
kind: ConfigMap
metadata:
  name: made-by-the-check
---
apiVersion: kuttl.dev/v1beta1
kind: TestAssert
commands:
- script: kubectl create -n $NAMESPACE configmap made-by-the-check || true
