apiVersion: kuttl.dev/v1beta1
kind: TestAssert
resourceRefs: [{apiVersion: v1, kind: ConfigMap, name: late, ref: late}]
assertAll: [{celExpr: late.data.size == 'large'}]
