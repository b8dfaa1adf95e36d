apiVersion: chainsaw.kyverno.io/v1alpha1
kind: StepTemplate
metadata: {name: probe}
spec:
  try:
  - apply:
      resource: {apiVersion: v1, kind: ConfigMap, metadata: {name: counter}, data: {"n": "0"}}
  - operator:
      name: probe
      command: [python3, -B, probe.py, ($test.metadata.name)]
      ready: {logs: done}
