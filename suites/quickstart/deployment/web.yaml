apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 2
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      # The gate keeps the Pods off any node, so the test is the same with nodes and without.
      schedulingGates: [{name: example.com/hold}]
      containers: [{name: web, image: "busybox:1.36"}]
