apiVersion: kuttl.dev/v1beta1
kind: TestFile
testRunSelector:
  matchLabels: {flavor: mint}
  matchExpressions: [{key: size, operator: DoesNotExist}]
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: mint
