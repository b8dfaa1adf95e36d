apiVersion: kuttl.dev/v1beta1
kind: TestStep
commands: [{command: "true", script: exit 0}]
