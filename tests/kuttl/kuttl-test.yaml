apiVersion: kuttl.dev/v1beta1
kind: TestSuite
testDirs: [passes, fails]
timeout: 60
suppress: [events]
