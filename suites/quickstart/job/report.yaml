apiVersion: batch/v1
kind: Job
metadata: {name: report}
spec:
  suspend: ($values.suspend != `false`)
  activeDeadlineSeconds: 1
  template:
    spec:
      restartPolicy: Never
      # The gate keeps the Pod off any node, so the Job always runs into its deadline.
      schedulingGates: [{name: example.com/hold}]
      containers: [{name: report, image: "busybox:1.36"}]
