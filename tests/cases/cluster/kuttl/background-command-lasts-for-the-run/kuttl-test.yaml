apiVersion: kuttl.dev/v1beta1
kind: TestSuite
testDirs: [tests]
commands:
- command: sh -c 'echo started; echo $$$$ >manager.pid; exec sleep 600'
  background: true
