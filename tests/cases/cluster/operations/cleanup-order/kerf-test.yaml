apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: it}
spec:
  timeouts: {exec: 1m}
  steps:
  - try:
    - apply: {resource: {apiVersion: v1, kind: ConfigMap, metadata: {name: a}}}
    cleanup:
    - script: {content: sh list.sh}
  - skipDelete: true
    try:
    - apply: {resource: {apiVersion: v1, kind: ConfigMap, metadata: {name: b}}}
    cleanup:
    - script: {content: sh list.sh}
  - try:
    - apply: {resource: {apiVersion: v1, kind: ConfigMap, metadata: {name: c}}}
    cleanup:
    - script: {content: sh list.sh}
