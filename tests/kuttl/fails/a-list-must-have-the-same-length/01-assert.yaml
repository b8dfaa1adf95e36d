apiVersion: kuttl.dev/v1beta1
kind: TestAssert
timeout: 2
---
apiVersion: v1
kind: Service
metadata:
  name: web
spec: {ports: [{port: 80}]}
