apiVersion: kuttl.dev/v1beta1
kind: TestAssert
commands: [{script: exit 1}]
---
apiVersion: kuttl.dev/v1beta1
kind: TestAssert
commands: [{script: exit 0}]
