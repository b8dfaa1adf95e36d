apiVersion: batch/v1
kind: Job
metadata:
  name: report
  labels: {kueue.x-k8s.io/queue-name: queue}
spec:
  template:
    spec:
      restartPolicy: Never
      containers:
      - name: report
        image: ($values.busybox.image || 'busybox:1.36')
        command: ["true"]
        resources: {requests: {cpu: 100m}}
