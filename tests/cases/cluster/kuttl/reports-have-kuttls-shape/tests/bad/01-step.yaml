apiVersion: kuttl.dev/v1beta1
kind: TestStep
metadata: {name: named}
commands: [{script: exit 1}]
