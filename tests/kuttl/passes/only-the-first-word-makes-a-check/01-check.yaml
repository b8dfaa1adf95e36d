apiVersion: kuttl.dev/v1beta1
kind: TestStep
commands: [{command: kubectl get configmap one two three four, namespaced: true}]
