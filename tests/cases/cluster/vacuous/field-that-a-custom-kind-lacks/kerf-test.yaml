apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: it}
spec:
  timeouts: {apply: 30s, exec: 30s}
  steps:
  - try:
    - apply: {file: definition.yaml}
    - apply: {resource: {apiVersion: __UNIQUE__.example.com/v1, kind: Door, metadata: {name: front}, spec: {state: Jammed}}}
    - always:
        for: 1ms
        resource:
          apiVersion: __UNIQUE__.example.com/v1
          kind: Door
          (spec.stat != 'Jammed'): true
