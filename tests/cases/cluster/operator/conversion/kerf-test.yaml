apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: conversion}
spec:
  steps:
  - try:
    - apply: {file: definition.yaml}
    - apply:
        resource: {apiVersion: __UNIQUE__.example.com/v1, kind: Dial, metadata: {name: a}}
  - try:
    - script: {content: "true"}
    cleanup:
    - script:
        content: kubectl get -f definition.yaml -o 'jsonpath={.spec.conversion.webhook.clientConfig}{.metadata.annotations}{"\n"}' >>"$LOG"
  - try:
    - operator:
        name: converter
        command: [python3, convert.py, (to_string($values.port))]
        ready: {logs: serving}
        webhooks: {port: ($values.port), certDir: certs, service: __UNIQUE__/hooks}
    - retry: {interval: 100ms, timeout: 30s}
      script:
        content: kubectl get --raw /apis/__UNIQUE__.example.com/v1alpha1/dials/a
        check: {"(contains($stdout, '\"convertedAt\":\"/convert\"'))": true}
