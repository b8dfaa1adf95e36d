apiVersion: kuttl.dev/v1beta1
kind: TestStep
commands:
- script: (sleep 1; kubectl patch -n $NAMESPACE configmap light -p '{"data":{"colour":"green"}}') >/dev/null 2>&1 &
