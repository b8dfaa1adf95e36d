apiVersion: kuttl.dev/v1beta1
kind: TestStep
commands: [{script: exit 0, namespaced: true}]
