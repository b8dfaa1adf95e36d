apiVersion: v1
kind: ConfigMap
metadata:
  name: only-in-the-test
