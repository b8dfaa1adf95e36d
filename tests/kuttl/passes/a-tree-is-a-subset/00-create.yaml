apiVersion: v1
kind: Service
metadata:
  name: web
spec: {clusterIP: None, ports: [{name: a, port: 80}, {name: b, port: 81}]}
