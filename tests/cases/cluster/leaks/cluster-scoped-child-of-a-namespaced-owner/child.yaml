apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: __UNIQUE__
  ownerReferences: [{apiVersion: v1, kind: ConfigMap, name: owner, uid: OWNER}]
