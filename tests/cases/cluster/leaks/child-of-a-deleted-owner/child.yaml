apiVersion: v1
kind: ConfigMap
metadata:
  name: __UNIQUE__
  finalizers: [example.com/hold]
  ownerReferences: [{apiVersion: v1, kind: ConfigMap, name: owner, uid: OWNER}]
