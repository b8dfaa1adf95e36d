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
        namespace: '${NAMESPACE}'
        for: {jsonPath: {path: .data.$KEY, value: $NAMESPACE}}
    - wait:
        timeout: 100ms
        apiVersion: v1
        kind: ConfigMap
        selector: tier=$TIER
        for: {jsonPath: {path: .data.price, value: $$5}}
    - get: {apiVersion: v1, kind: ConfigMap, name: $OBJECT, namespace: $NAMESPACE}
    - describe: {apiVersion: v1, kind: ConfigMap, name: $OBJECT}
