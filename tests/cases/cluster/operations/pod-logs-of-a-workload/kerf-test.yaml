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
          kind: Pod
          metadata: {name: back, labels: {example.com/tier: back}}
          spec:
            schedulerName: none
            containers: [{name: main, image: none}]
    - apply:
        resource:
          apiVersion: v1
          kind: Pod
          metadata: {name: front, labels: {example.com/tier: front}}
          spec:
            schedulerName: none
            containers: [{name: main, image: none}]
    - apply:
        resource:
          apiVersion: v1
          kind: Service
          metadata: {name: web}
          spec:
            clusterIP: None
            selector: {example.com/tier: front}
    - apply:
        resource:
          apiVersion: apps/v1
          kind: Deployment
          metadata: {name: worker}
          spec:
            selector:
              matchExpressions: [{key: app, operator: In, values: [worker]}]
            template:
              metadata: {labels: {app: worker}}
              spec:
                schedulerName: none
                containers: [{name: main, image: none}]
    - podLogs: {timeout: 1m, name: ($values.name), container: wrong}
