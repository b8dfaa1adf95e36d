apiVersion: v1
kind: ConfigMap
metadata:
  name: new
---
apiVersion: kuttl.dev/v1beta1
kind: TestStep
commands:
- script: test -z "$(kubectl get -n $NAMESPACE configmap old new --ignore-not-found)"
delete: [{apiVersion: v1, kind: ConfigMap, name: old}]
