apiVersion: chainsaw.kyverno.io/v1alpha2
kind: Configuration
metadata: {name: helm}
spec:
  timeouts: {assert: 2m, exec: 5m, cleanup: 2m}
  setup:
  - description: A misspelt fault would run the sound form, and pass.
    assert:
      timeout: 1s
      resource:
        (contains(['none', 'install-only-account', 'account-deleted-early', 'account-leaked', 'no-delete-hook'], $values.fault || 'none')): true
  - command: {entrypoint: helm, args: [version]}
