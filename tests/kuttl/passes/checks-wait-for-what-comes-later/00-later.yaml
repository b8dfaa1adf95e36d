apiVersion: kuttl.dev/v1beta1
kind: TestStep
commands:
- script: (sleep 1; kubectl create -n $NAMESPACE configmap late; kubectl delete -n $NAMESPACE configmap early) >/dev/null 2>&1 &
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: early
