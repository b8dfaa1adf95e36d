apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: failing}
spec:
  timeouts: {apply: 30s, exec: 1m}
  steps:
  - try:
    - apply: {file: ../server.yaml}
    - logs: {name: web, contains: listening}
    - continueOnError: true
      logs: {timeout: 1s, name: web, contains: absent}
    - continueOnError: true
      exec: {name: web, command: ['false']}
    - continueOnError: true
      exec: {name: web, container: mian, command: ['true']}
    - continueOnError: true
      http: {service: web, path: /absent}
    - continueOnError: true
      http: {timeout: 1s, pod: web, port: 9, check: {($status): {}}}
