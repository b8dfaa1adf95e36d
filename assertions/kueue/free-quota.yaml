# Gives back the quota that kerf:kueue/full-quota.yaml took.
apiVersion: chainsaw.kyverno.io/v1alpha1
kind: StepTemplate
metadata: {name: free-quota}
spec:
  try:
  - delete:
      ref: {apiVersion: kueue.x-k8s.io/v1beta2, kind: Workload, name: blocker}
