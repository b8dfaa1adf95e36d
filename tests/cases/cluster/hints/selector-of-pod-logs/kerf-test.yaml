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
    - script: {content: 'false'}
    catch:
    - podLogs: {selector: tier=front}
