apiVersion: kuttl.dev/v1beta1
kind: TestStep
commands: [{command: sleep 20, timeout: 1}]
