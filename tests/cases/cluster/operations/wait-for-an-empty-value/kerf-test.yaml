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
          kind: Service
          metadata: {name: web, labels: {example.com/tier: front}}
          spec:
            clusterIP: None
            ports: [{name: a, port: 80}, {name: b, port: 81}]
    - wait:
        timeout: 100ms
        apiVersion: v1
        kind: Service
        name: web
        for: {jsonPath: {path: '{.spec.type}', value: "($values.type || '')"}}
