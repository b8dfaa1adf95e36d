apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: containers}
spec:
  steps:
  - try:
    - apply: {file: ../pod.yaml}
    - {continueOnError: true, logs: {timeout: 1h, name: web, contains: anything}}
    - {continueOnError: true, exec: {timeout: 1h, name: web, command: ["true"], check: {($error != null): true}}}
    - {continueOnError: true, http: {timeout: 1h, pod: web, port: 80}}
    - {continueOnError: true, proxy: {timeout: 1h, apiVersion: v1, kind: Pod, name: web}}
    - podLogs: {name: web}
