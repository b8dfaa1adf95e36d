apiVersion: v1
kind: ConfigMap
metadata:
  name: __UNIQUE__-nested
