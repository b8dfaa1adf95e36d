apiVersion: kuttl.dev/v1beta1
kind: TestAssert
collectors: [{command: kubectl create -n $NAMESPACE configmap collected}, {type: unknown}]
