# yaml-language-server: $schema=__SCHEMA__
apiVersion: chainsaw.kyverno.io/v1alpha2
kind: Configuration
metadata:
  name: e2e
spec:
  timeouts:
    assert: 1m
    cleanup: 1m
