# For a dry run, which succeeds once the webhooks for this kind answer. Their Pods are ready some time before that.
apiVersion: sparkoperator.k8s.io/v1beta2
kind: SparkApplication
metadata: {name: probe, namespace: default}
spec:
  type: Python
  mode: cluster
  image: never-run
  sparkVersion: 4.0.4
  mainApplicationFile: local:///probe.py
  driver: {}
  executor: {}
