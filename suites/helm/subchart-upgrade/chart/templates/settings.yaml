apiVersion: v1
kind: ConfigMap
metadata:
  name: shop
data:
  database: {{ .Values.database.enabled | quote }}
