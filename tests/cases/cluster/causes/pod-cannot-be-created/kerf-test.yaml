apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: it}
spec:
  timeouts: {apply: 1m, exec: 1m}
  steps:
  - try:
    - apply: {file: deployment.yaml}
    - description: waits for the refusal, so that the next check need not wait for a timeout
      assert:
        timeout: 2m
        resource: {apiVersion: apps/v1, kind: ReplicaSet, status: {+.conditions: [{type: ReplicaFailure}]}}
    - assert:
        timeout: 1ms
        resource: {apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, status: {readyReplicas: 1}}
