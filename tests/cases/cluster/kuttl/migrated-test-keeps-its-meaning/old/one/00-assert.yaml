apiVersion: kuttl.dev/v1beta1
kind: TestAssert
resourceRefs: [{apiVersion: v1, kind: ConfigMap, name: settings, ref: settings}]
assertAll: [{celExpr: "has(settings.data.owner)"}]
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: settings
data: {owner: (none)}
