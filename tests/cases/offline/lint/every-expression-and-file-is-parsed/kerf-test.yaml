apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata:
  name: faults
spec:
  steps:
  - try:
    - assert: {file: tree.yaml}
    - apply: {file: broken.yaml}
    - http: {pod: p, check: {(cel;1 +): 1}}
    - wait: {apiVersion: v1, kind: (a b), for: {deletion: {}}}
