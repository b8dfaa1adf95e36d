apiVersion: kuttl.dev/v1beta1
kind: TestSuite
testDirs: [tests]
commands: [{command: cp tests/late/check.template tests/late/01-assert.yaml}]
