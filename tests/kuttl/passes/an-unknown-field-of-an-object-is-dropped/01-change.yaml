apiVersion: v1
kind: ConfigMap
metadata:
  name: settings
colour: green
data: {size: large}
