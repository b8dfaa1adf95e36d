apiVersion: kerf/v1alpha1
kind: Lifecycle
metadata:
  name: kubeflow-spark-connect
spec:
  group: sparkoperator.k8s.io
  kind: SparkConnect
  state: (status.state)
  reason: (status.conditions[?type == 'ServerPodReady'].message | [0])
  # The API defines Provisioning and Failed, but operator 2.5 writes only whether the server's Pod is ready.
  # A server is NotReady while it starts, so that is no failure.
  states: [Provisioning, NotReady, Ready, Failed]
  failures: [Failed]
