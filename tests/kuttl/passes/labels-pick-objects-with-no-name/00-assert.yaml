apiVersion: v1
kind: ConfigMap
metadata:
  labels: {tier: web}
data: {size: large}
