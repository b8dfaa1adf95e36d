# Starts the example operator for the tests in operator/, which has a configuration of its own for running them alone.
apiVersion: chainsaw.kyverno.io/v1alpha2
kind: Configuration
metadata: {name: quickstart}
spec:
  setup:
  - apply: {file: operator/crd.yaml}
  - apply: {file: operator/rbac.yaml}
  - operator:
      name: sites
      command: [python3, -B, operator/sites]
      serviceAccount: default/sites.example.com
      ready: {logs: watching Sites}
