apiVersion: kuttl.dev/v1beta1
kind: TestAssert
commands:
- script: kubectl get -n $NAMESPACE configmap second-try || { kubectl create -n $NAMESPACE configmap second-try; exit 1; }
