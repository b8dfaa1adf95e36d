apiVersion: v1
kind: ConfigMap
metadata:
  name: settings
data: {kept: a, changed: d}
