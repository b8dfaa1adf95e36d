apiVersion: v1
kind: ConfigMap
metadata: {name: a, labels: {set: it}}
data: {is: a}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: b, labels: {set: it}}
data: {is: b}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: c, labels: {set: it}}
data: {is: c}
