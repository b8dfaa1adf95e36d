apiVersion: v1
kind: ConfigMap
metadata:
  name: settings
data: {changed: d, removed: null}
