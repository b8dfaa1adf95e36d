apiVersion: kerf/v1alpha1
kind: Lifecycle
metadata:
  name: kueue-workload
spec:
  group: kueue.x-k8s.io
  kind: Workload
  # Kueue has one condition, Finished, for every end. Its reason tells them apart: the job failed or could not be
  # started (Failed), or the Workload no longer stands for its job (Obsolete).
  # Evicted lasts until the quota is given back. The Workload is then Pending again, or Deactivated.
  state: >-
    (let $true = (status.conditions || `[]`)[?status == 'True'].type,
    $end = (status.conditions[?type == 'Finished' && status == 'True'].reason | [0]) in
    (contains(['Failed', 'FailedToStart'], $end) && 'Failed')
    || (contains(['OutOfSync', 'OwnerNotFound', 'WorkloadSliceReplaced'], $end) && 'Obsolete')
    || (contains($true, 'Finished') && 'Finished')
    || (contains($true, 'QuotaReserved') && contains($true, 'Evicted') && 'Evicted')
    || (contains($true, 'Admitted') && 'Admitted')
    || (contains($true, 'QuotaReserved') && 'QuotaReserved')
    || (spec.active == `false` && 'Deactivated')
    || 'Pending')
  reason: >-
    ((status.conditions[?type == 'Finished' && status == 'True'].message | [0])
    || (status.conditions[?type == 'Evicted' && status == 'True'].message | [0])
    || (status.conditions[?type == 'QuotaReserved'].message | [0]))
  states: [Pending, QuotaReserved, Admitted, Evicted, Deactivated, Finished, Failed, Obsolete]
  failures: [Evicted, Deactivated, Failed]
  final: [Finished, Failed, Obsolete]
  # With no admission checks, Kueue sets both conditions in one write.
  via:
    Admitted: QuotaReserved
