apiVersion: kuttl.dev/v1beta1
kind: TestSuite
testDirs: [tests]
commands: [{command: cp -R tests/first tests/second}]
