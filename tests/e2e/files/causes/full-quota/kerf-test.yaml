apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: it}
spec:
  timeouts: {apply: 1m, assert: 2m}
  steps:
  - use: {template: 'kerf:kueue/full-quota.yaml'}
  - try:
    - apply: {file: '__JOB__', outputs: [{name: name, value: (metadata.name)}]}
    - assert: {file: 'kerf:kueue/queued.yaml'}
    - assert:
        timeout: 1ms
        resource: {apiVersion: batch/v1, kind: Job, metadata: {name: ($name)}, status: {succeeded: 1}}
