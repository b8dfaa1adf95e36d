apiVersion: v1
kind: ConfigMap
metadata: {name: BAD}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: good}
