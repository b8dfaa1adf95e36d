apiVersion: kuttl.dev/v1beta1
kind: TestStep
commands: [{command: echo "open, ignoreFailure: true}]
