apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: it}
spec:
  timeouts: {apply: 30s}
  steps:
  - try:
    - apply:
        resource:
          apiVersion: v1
          kind: ConfigMap
          metadata: {name: anchor, labels: {tier: front}}
          data: {home: ($namespace), price: $5}
    - wait:
        timeout: 100ms
        apiVersion: v1
        kind: ConfigMap
        name: $OBJECT
        namespace: $NAMESPACE
        for: {deletion: {}}
