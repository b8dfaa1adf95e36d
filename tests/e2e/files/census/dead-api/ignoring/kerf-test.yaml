apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: ignoring}
spec:
  timeouts: {assert: 1h}
  steps:
  - try:
    - leftovers: {ignoreGroups: [dead.example.com]}
