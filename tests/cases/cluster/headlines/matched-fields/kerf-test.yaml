apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: it}
spec:
  timeouts: {apply: 1m, exec: 1m}
  invariants:
  - never:
      resource:
        apiVersion: v1
        kind: ConfigMap
        data:
          state: bad
          (to_number(size) > `2`): true
  steps:
  - try:
    - apply:
        resource:
          apiVersion: v1
          kind: ConfigMap
          metadata: {name: a, labels: {unrelated: label}}
          data: {state: good, size: "3", unrelated: value}
    - script:
        content: |
          kubectl -n $NAMESPACE annotate configmap a one=1
          kubectl -n $NAMESPACE patch configmap a --field-manager saboteur -p '{"data": {"state": "bad"}}'
