apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: requests}
spec:
  steps:
  - try:
    - apply:
        resource: {apiVersion: v1, kind: ServiceAccount, metadata: {name: clerk}}
    - apply: {file: role.yaml}
    - operator: {name: clerk, command: [sh, clerk.sh], serviceAccount: clerk, ready: {logs: done}, timeout: 1m}
    - description: kubectl sends this one as protobuf
      assert:
        count: 1
        resource:
          apiVersion: kerf/v1alpha1
          kind: Request
          operator: clerk
          verb: create
          target: {apiVersion: v1, kind: ConfigMap, namespace: ($namespace), name: a}
          code: 201
          write: true
          changed: true
    - sequence:
        events:
        - appears: {apiVersion: kerf/v1alpha1, kind: Request, verb: patch, changed: true}
        - appears: {apiVersion: kerf/v1alpha1, kind: Request, verb: patch, code: 200, changed: false}
        - appears: {apiVersion: kerf/v1alpha1, kind: Request, verb: delete, code: 403, denied: true}
    - description: the writes before its window do not count
      never: {for: 200ms, resource: {apiVersion: kerf/v1alpha1, kind: Request, write: true}}
