apiVersion: v1
kind: ConfigMap
metadata:
  name: network
  finalizers: [example.com/in-use]
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: subnet
