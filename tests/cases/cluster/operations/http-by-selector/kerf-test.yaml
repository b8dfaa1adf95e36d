apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: a}
spec:
  timeouts: {apply: 30s, exec: 1m}
  steps:
  - try:
    - script:
        content: |
          kubectl -n $NAMESPACE run chosen --image none --labels app=web
          kubectl -n $NAMESPACE run other --image none --labels app=db
    - continueOnError: true
      http: {selector: app=web, port: 80, timeout: 1s}
    - http: {selector: "('')", port: 80}
