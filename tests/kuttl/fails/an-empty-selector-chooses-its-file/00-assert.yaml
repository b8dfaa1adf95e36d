apiVersion: kuttl.dev/v1beta1
kind: TestFile
testRunSelector: {}
---
apiVersion: kuttl.dev/v1beta1
kind: TestAssert
timeout: 2
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: absent
