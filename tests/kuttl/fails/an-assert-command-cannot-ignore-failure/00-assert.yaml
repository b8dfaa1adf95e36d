apiVersion: kuttl.dev/v1beta1
kind: TestAssert
timeout: 2
commands: [{script: exit 4, ignoreFailure: true}]
