apiVersion: kuttl.dev/v1beta1
kind: TestAssert
timeout: 2
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: settings
data: {size: 1}
