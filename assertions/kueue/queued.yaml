# The Workload owned by $name waits for quota. Its Admitted condition is absent or False, as Kueue's version has it.
apiVersion: kueue.x-k8s.io/v1beta2
kind: Workload
metadata:
  (ownerReferences[0].name): ($name)
status:
  +.conditions:
  - {type: QuotaReserved, status: "False"}
  (conditions[?type == 'Admitted' && status == 'True']): []
