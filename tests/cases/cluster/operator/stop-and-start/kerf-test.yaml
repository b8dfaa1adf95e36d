apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: stops}
spec:
  steps:
  - try:
    - stop: {operator: shared}
    - script: {content: echo killed >>"$LOG"}
    - start: {operator: shared}
    - stop: {operator: shared, signal: TERM}
---
apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: needs-it}
spec:
  steps:
  - try:
    - script: {content: echo next test >>"$LOG"}
