apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: it}
spec:
  timeouts: {apply: 1m, exec: 1m}
  steps:
  - try:
    - apply: {file: deployment.yaml}
    - assert:
        timeout: 2m
        resource: {apiVersion: v1, kind: Pod, status: {phase: Running}}
        failWhen: {metadata: {labels: {app: web}}}
