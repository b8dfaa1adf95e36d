# The hook ServiceAccount $account was deleted, but only after the Job $job was complete. Use it once the hooks have run.
apiVersion: chainsaw.kyverno.io/v1alpha1
kind: StepTemplate
metadata: {name: account-outlives-job}
spec:
  try:
  - sequence:
      timeout: 2s
      events:
      - appears:
          apiVersion: batch/v1
          kind: Job
          metadata: {name: ($job)}
          status:
            +.conditions: [{type: Complete, status: "True"}]
      - disappears: {apiVersion: v1, kind: ServiceAccount, metadata: {name: ($account)}}
