apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata:
  name: awaited
spec:
  steps:
  - try:
    - apply: {resource: {apiVersion: example.com/v1, kind: App, metadata: {name: a}}}
    - assert: {resource: {apiVersion: example.com/v1, kind: App, status: {state: Done}}}
    - error: {resource: {apiVersion: v1, kind: Pod}}
