apiVersion: kerf/v1alpha1
kind: Lifecycle
spec:
  group: ''
  kind: ConfigMap
  state: (data.state)
  history: {entries: "(split(data.log, ','))", state: (@)}
  states: [Queued, Running, Done]
