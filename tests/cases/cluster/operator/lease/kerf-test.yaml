apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: lease}
spec:
  steps:
  - try:
    - operator: {name: leader, command: [sh, leader.sh], ready: {logs: me leads}, timeout: 1m}
    - stop: {operator: leader}
    - assert:
        resource: {apiVersion: coordination.k8s.io/v1, kind: Lease, metadata: {name: leader}, spec: {holderIdentity: ""}}
