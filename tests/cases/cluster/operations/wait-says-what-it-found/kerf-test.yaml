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
          metadata: {name: p, labels: {a: b}}
          spec:
            schedulerName: none
            containers: [{name: c, image: i}]
    - patch:
        subresource: status
        resource:
          apiVersion: v1
          kind: Pod
          metadata: {name: p}
          status: {conditions: [{type: Open, status: "True"}]}
    - wait:
        timeout: 100ms
        apiVersion: v1
        kind: Pod
        name: p
        for: {condition: {name: Open, value: "false"}}
