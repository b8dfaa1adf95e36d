apiVersion: v1
kind: ConfigMap
metadata:
  name: Not_A_Name
