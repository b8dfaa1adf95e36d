apiVersion: kuttl.dev/v1beta1
kind: TestSuite
timeout: 60
testDirs: [old]
reportFormat: xml
