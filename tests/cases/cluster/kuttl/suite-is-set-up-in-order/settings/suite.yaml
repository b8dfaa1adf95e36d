apiVersion: kuttl.dev/v1beta1
kind: TestSuite
testDirs: [tests]
crdDir: definitions
manifestDirs: [manifests]
commands:
- script: echo $NAMESPACE >>"$LOG"
- script: kubectl get configmap -o name | grep __UNIQUE__ >>"$LOG"
