apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: it}
spec:
  timeouts: {apply: 1m, exec: 1m}
  steps:
  - try:
    - apply: {resource: {apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {state: good}}}
  - invariants:
    - always: {resource: {apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {state: good}}}
    try:
    - patch: {resource: {apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {state: bad}}}
