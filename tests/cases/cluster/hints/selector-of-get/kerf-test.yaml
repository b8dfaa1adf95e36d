apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: it}
spec:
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
    - script: {content: 'false'}
    catch:
    - get: {apiVersion: v1, kind: Service, selector: tier=front}
