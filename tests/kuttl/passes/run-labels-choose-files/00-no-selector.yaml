apiVersion: kuttl.dev/v1beta1
kind: TestFile
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: vanilla
