# The Workload owned by $name is admitted.
apiVersion: kueue.x-k8s.io/v1beta2
kind: Workload
metadata:
  (ownerReferences[0].name): ($name)
status:
  +.conditions:
  - {type: QuotaReserved, status: "True"}
  - {type: Admitted, status: "True"}
