apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: webhooks}
spec:
  steps:
  - try:
    - apply: {file: webhook.yaml}
  - try:
    - script: {content: "true"}
    cleanup:
    - script:
        content: kubectl get -f webhook.yaml -o 'jsonpath={.webhooks[0].clientConfig}{.metadata.annotations}{"\n"}' >>"$LOG"
  - try:
    - operator:
        name: denier
        command: [python3, deny.py, (to_string($values.port))]
        ready: {logs: serving}
        webhooks: {port: ($values.port), certDir: certs, service: __UNIQUE__/hooks}
    - script: {content: ls -l certs/tls.key | cut -c 1-10 >>"$LOG"}
    - retry: {interval: 100ms}
      apply:
        dryRun: true
        resource: {apiVersion: v1, kind: ConfigMap, metadata: {name: a, labels: {hooked: __UNIQUE__}}}
        expect: [{check: {"(contains($error || '', 'refused at /deny'))": true}}]
    - if: ($values.twice || `false`)
      operator:
        name: second
        command: [python3, deny.py]
        webhooks: {port: ($values.port), certDir: others, service: __UNIQUE__/hooks}
