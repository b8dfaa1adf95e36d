apiVersion: v1
kind: ConfigMap
metadata: {name: a}
data: {k: w}
