apiVersion: kuttl.dev/v1beta1
kind: TestStep
timeout: 1
commands: [{script: exit 0, shouldFail: true}]
