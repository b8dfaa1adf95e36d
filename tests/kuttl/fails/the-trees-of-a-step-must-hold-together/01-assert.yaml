apiVersion: kuttl.dev/v1beta1
kind: TestAssert
timeout: 3
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: light
data: {colour: red}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: light
data: {colour: green}
