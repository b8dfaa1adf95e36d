apiVersion: kuttl.dev/v1beta1
kind: TestStep
commands: [{command: no-such-program, ignoreFailure: true}]
