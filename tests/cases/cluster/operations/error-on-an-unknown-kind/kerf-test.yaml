apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: it}
spec:
  steps:
  - try:
    - error:
        resource:
          apiVersion: nowhere.example.com/v1
          kind: Thing
          (length(status.parts)): 1
