apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata:
  name: negative
spec:
  steps:
  - try:
    - never: {for: -1s, resource: {apiVersion: v1, kind: Pod}}
    - sequence:
        events:
        - appears: {apiVersion: v1, kind: Pod}
        - disappears: {apiVersion: v1, kind: Pod}
          within: -1s
