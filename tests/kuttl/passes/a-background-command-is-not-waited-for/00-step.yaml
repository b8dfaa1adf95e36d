apiVersion: kuttl.dev/v1beta1
kind: TestStep
commands: [{script: exit 1, background: true}, {command: "false", background: true}]
