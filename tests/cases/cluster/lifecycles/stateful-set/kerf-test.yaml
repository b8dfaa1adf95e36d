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
          kind: StatefulSet
          metadata: {name: web}
          spec:
            replicas: 0
            selector: {matchLabels: {app: web}}
            template:
              metadata: {labels: {app: web}}
              spec:
                schedulerName: none
                containers: [{name: main, image: none}]
    - transition:
        timeout: 2m
        resource: {apiVersion: apps/v1, kind: StatefulSet, metadata: {name: web}}
        through: [Progressing, Complete]
        exactly: true
    - patch:
        resource:
          apiVersion: apps/v1
          kind: StatefulSet
          metadata: {name: web}
          spec:
            replicas: 1
    - assert:
        timeout: 2m
        resource: {apiVersion: v1, kind: Pod, metadata: {name: web-0}}
    - transition:
        timeout: 2m
        resource: {apiVersion: apps/v1, kind: StatefulSet, metadata: {name: web}}
        through: [Progressing]
        exactly: true
    - patch:
        subresource: status
        resource:
          apiVersion: v1
          kind: Pod
          metadata: {name: web-0}
          status: {phase: Running, conditions: [{type: Ready, status: 'True'}]}
    - transition:
        timeout: 2m
        resource: {apiVersion: apps/v1, kind: StatefulSet, metadata: {name: web}}
        through: [Complete]
        exactly: true
