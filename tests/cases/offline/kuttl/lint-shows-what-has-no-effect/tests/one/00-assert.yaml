apiVersion: kuttl.dev/v1beta1
kind: TestAssert
commands: [{command: "false"}]
---
apiVersion: kuttl.dev/v1beta1
kind: TestAssert
timeout: 5
