apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: it}
spec:
  timeouts: {apply: 1m, exec: 1m}
  steps:
  - try:
    - apply: {file: crd.yaml}
    - apply: {resource: {apiVersion: __UNIQUE__.example.com/v1, kind: Run, metadata: {name: r}, spec: {size: 1}}}
    - patch: {resource: {apiVersion: __UNIQUE__.example.com/v1, kind: Run, metadata: {name: r}, status: {phase: Queued}}}
    - patch: {resource: {apiVersion: __UNIQUE__.example.com/v1, kind: Run, metadata: {name: r}, status: {phase: Broken, why: no disk}}}
    - patch: {resource: {apiVersion: __UNIQUE__.example.com/v1, kind: Run, metadata: {name: r}, status: {phase: Released, why: tidied}}}
    - transition:
        timeout: 1m
        resource: {apiVersion: __UNIQUE__.example.com/v1, kind: Run, metadata: {name: r}}
        through: [Queued, Working, Done]
