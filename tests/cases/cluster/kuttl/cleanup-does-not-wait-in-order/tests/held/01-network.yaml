apiVersion: v1
kind: ConfigMap
metadata:
  name: network
  finalizers: [example.com/in-use]
