apiVersion: kerf/v1alpha1
kind: Lifecycle
metadata:
  name: kueue-workload
spec:
  group: kueue.x-k8s.io
  kind: Workload
  # Evicted lasts until the quota is given back. The Workload is then Pending again.
  state: >-
    (let $true = (status.conditions || `[]`)[?status == 'True'].type in
    (contains($true, 'Finished') && 'Finished')
    || (contains($true, 'QuotaReserved') && contains($true, 'Evicted') && 'Evicted')
    || (contains($true, 'Admitted') && 'Admitted')
    || (contains($true, 'QuotaReserved') && 'QuotaReserved')
    || 'Pending')
  reason: >-
    ((status.conditions[?type == 'Finished' && status == 'True'].message | [0])
    || (status.conditions[?type == 'Evicted' && status == 'True'].message | [0])
    || (status.conditions[?type == 'QuotaReserved'].message | [0]))
  states: [Pending, QuotaReserved, Admitted, Evicted, Finished]
  failures: [Evicted]
  final: [Finished]
  # With no admission checks, Kueue sets both conditions in one write.
  via:
    Admitted: QuotaReserved
