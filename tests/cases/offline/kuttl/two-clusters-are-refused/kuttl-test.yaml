apiVersion: kuttl.dev/v1beta1
kind: TestSuite
testDirs: [tests]
startKIND: true
