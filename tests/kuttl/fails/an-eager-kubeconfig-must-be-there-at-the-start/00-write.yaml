apiVersion: kuttl.dev/v1beta1
kind: TestStep
commands: [{script: cp "$KUBECONFIG" other.kubeconfig}]
