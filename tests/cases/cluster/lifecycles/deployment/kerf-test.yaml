apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: it}
spec:
  timeouts: {apply: 30s}
  steps:
  - try:
    - apply:
        resource:
          apiVersion: apps/v1
          kind: Deployment
          metadata: {name: web}
          spec:
            replicas: 0
            progressDeadlineSeconds: 1
            selector: {matchLabels: {app: web}}
            template:
              metadata: {labels: {app: web}}
              spec:
                schedulerName: none
                containers: [{name: main, image: none}]
    - transition:
        timeout: 2m
        resource: {apiVersion: apps/v1, kind: Deployment, metadata: {name: web}}
        through: [Progressing, Complete]
        exactly: true
    - patch:
        resource:
          apiVersion: apps/v1
          kind: Deployment
          metadata: {name: web}
          spec:
            replicas: 1
            template: {metadata: {annotations: {round: two}}}
    - transition:
        timeout: 2m
        resource: {apiVersion: apps/v1, kind: Deployment, metadata: {name: web}}
        through: [Progressing, Failed]
        exactly: true
