apiVersion: kuttl.dev/v1beta1
kind: TestFile
testRunSelector:
  matchExpressions: [{key: flavor, operator: NotIn, values: [mint]}]
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: vanilla
