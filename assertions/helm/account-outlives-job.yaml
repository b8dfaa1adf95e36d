# The hook ServiceAccount $account is deleted, but only after the Job $job is complete.
apiVersion: chainsaw.kyverno.io/v1alpha1
kind: StepTemplate
metadata: {name: account-outlives-job}
spec:
  try:
  - sequence:
      timeout: 5m
      events:
      - appears: &account {apiVersion: v1, kind: ServiceAccount, metadata: {name: ($account)}}
      - disappears: *account
  # With the account gone the order is settled, so there is nothing more to wait for.
  - sequence:
      timeout: 2s
      events:
      - appears:
          apiVersion: batch/v1
          kind: Job
          metadata: {name: ($job)}
          status:
            +.conditions: [{type: Complete, status: "True"}]
      - disappears: *account
