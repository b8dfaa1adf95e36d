apiVersion: kuttl.dev/v1beta1
kind: TestAssert
timeout: 2
resourceRefs: [{apiVersion: v1, kind: Namespace, name: default, ref: home}]
assertAll: [{celExpr: home.status.id != ''}]
