apiVersion: v1
kind: Service
metadata:
  name: web
spec: {clusterIP: None, ports: [{port: 80}]}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: settings
data: {port: "81"}
