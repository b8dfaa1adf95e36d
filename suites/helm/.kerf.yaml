# Values:
#   kubectl.image  the image of the charts' Pods, with kubectl on its PATH
#   fault          the faulty form of one chart: see its values.yaml
apiVersion: chainsaw.kyverno.io/v1alpha2
kind: Configuration
metadata: {name: helm}
spec:
  timeouts: {cleanup: 2m}
  setup:
  - description: the fault is one that a chart knows
    assert:
      timeout: 1s
      resource:
        (contains(['none', 'install-only-account', 'account-deleted-early', 'account-leaked', 'no-delete-hook'], $values.fault || 'none')): true
  - command: {entrypoint: helm, args: [version], timeout: 1m}
