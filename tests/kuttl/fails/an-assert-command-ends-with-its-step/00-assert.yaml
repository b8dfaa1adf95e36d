apiVersion: kuttl.dev/v1beta1
kind: TestAssert
timeout: 1
commands: [{command: sleep 20, timeout: 30}]
