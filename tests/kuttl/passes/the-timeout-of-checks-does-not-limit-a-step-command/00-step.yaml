apiVersion: kuttl.dev/v1beta1
kind: TestStep
commands: [{command: sleep 2}, {command: "true", timeout: -1}]
