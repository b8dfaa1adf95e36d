apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: waits}
spec:
  namespace: killed
  steps:
  - try:
    - simulate: {becomes: Unschedulable}
    - apply: {file: ../../pod.yaml}
    - assert: {resource: {apiVersion: v1, kind: Pod, status: {conditions: [{reason: Unschedulable}]}}}
    - script: {timeout: 5m, content: echo > waiting; sleep 170}
