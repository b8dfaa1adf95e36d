apiVersion: kuttl.dev/v1beta1
kind: TestStep
commands:
- script: (sleep 1; kubectl create -n $NAMESPACE configmap late --from-literal size=large) >/dev/null 2>&1 &
