apiVersion: v1
kind: ConfigMap
metadata:
  name: settings
data: {kept: a, changed: b, removed: c}
