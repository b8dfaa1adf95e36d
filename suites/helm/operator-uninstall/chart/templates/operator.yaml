{{ include "caches.account" (dict "name" "operator") }}
---
# The operator only watches its resources: the fault is in how the chart removes them.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: operator
spec:
  selector:
    matchLabels: {app: operator}
  template:
    metadata:
      labels: {app: operator}
    spec:
      serviceAccountName: operator
      terminationGracePeriodSeconds: 1
      containers:
      - name: operator
        image: {{ .Values.image }}
        command: [kubectl, get, caches, --watch]
