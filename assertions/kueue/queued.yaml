# The Workload owned by $name waits for quota. Until it is admitted, Kueue writes no Admitted condition.
apiVersion: kueue.x-k8s.io/v1beta2
kind: Workload
metadata:
  (ownerReferences[0].name): ($name)
status:
  +.conditions:
  - {type: QuotaReserved, status: "False"}
  (conditions[?type == 'Admitted']): []
