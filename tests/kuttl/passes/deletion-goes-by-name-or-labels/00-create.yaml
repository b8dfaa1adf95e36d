apiVersion: v1
kind: ConfigMap
metadata:
  name: web
  labels: {tier: web}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: database
  labels: {tier: database}
