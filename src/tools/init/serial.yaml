# yaml-language-server: $schema=__SCHEMA__
apiVersion: chainsaw.kyverno.io/v1alpha2
kind: Configuration
metadata:
  name: e2e
spec:
  execution:
    # Some tests share a namespace, so they run one at a time. Give those tests the same name
    # under `locks`, or namespaces of their own, and this can go.
    parallel: 1
