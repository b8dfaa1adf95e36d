# Creates the ServiceAccount `spark`, with the rights that a driver needs to manage its executors.
apiVersion: chainsaw.kyverno.io/v1alpha1
kind: StepTemplate
metadata: {name: driver-account}
spec:
  try:
  - apply:
      resource: {apiVersion: v1, kind: ServiceAccount, metadata: {name: spark}}
  - apply:
      resource:
        apiVersion: rbac.authorization.k8s.io/v1
        kind: Role
        metadata: {name: spark}
        rules:
        - apiGroups: [""]
          resources: [pods, services, configmaps, persistentvolumeclaims]
          verbs: [get, list, watch, create, update, patch, delete, deletecollection]
  - apply:
      resource:
        apiVersion: rbac.authorization.k8s.io/v1
        kind: RoleBinding
        metadata: {name: spark}
        roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: spark}
        subjects: [{kind: ServiceAccount, name: spark}]
