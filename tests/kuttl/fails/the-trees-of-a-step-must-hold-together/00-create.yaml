apiVersion: v1
kind: ConfigMap
metadata:
  name: light
data: {colour: red}
