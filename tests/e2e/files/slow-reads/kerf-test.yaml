apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: slow-reads}
spec:
  timeouts: {apply: 30s, exec: 30s, assert: 1s}
  steps:
  - try:
    - apply: {file: maps.yaml}
    - assert:
        resource:
          apiVersion: v1
          kind: ConfigMap
          (x_k8s_exists($client, 'v1', 'Secret', $namespace, 'partner')): true
