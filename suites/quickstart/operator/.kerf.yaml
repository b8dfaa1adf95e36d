# Values:
#   bug  a mistake to plant in the operator, for `kerf explore` to find. sites/controller.py lists them
apiVersion: chainsaw.kyverno.io/v1alpha2
kind: Configuration
metadata: {name: sites}
spec:
  nodes: simulated
  setup:
  - apply: {file: crd.yaml}
  - apply: {file: rbac.yaml}
  - operator:
      name: sites
      command: [python3, -B, sites, --bug, ($values.bug || 'none')]
      serviceAccount: default/sites.example.com
      ready: {logs: watching Sites}
