apiVersion: v1
kind: ServiceAccount
metadata: {name: sites.example.com, namespace: default}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: sites.example.com}
rules:
# It needs `get` only to grant it, in each Site's reader role.
- {apiGroups: [example.com], resources: [sites], verbs: [get, list, watch, update]}
- {apiGroups: [example.com], resources: [sites/status], verbs: [update]}
- {apiGroups: [""], resources: [configmaps], verbs: [list, watch, create, delete]}
- {apiGroups: [""], resources: [services, secrets], verbs: [list, watch, create]}
- {apiGroups: [apps], resources: [deployments], verbs: [list, watch, create, update]}
- {apiGroups: [rbac.authorization.k8s.io], resources: [clusterroles], verbs: [list, watch, create, delete]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: sites.example.com}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: sites.example.com}
subjects: [{kind: ServiceAccount, name: sites.example.com, namespace: default}]
