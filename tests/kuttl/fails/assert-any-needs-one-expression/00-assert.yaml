apiVersion: kuttl.dev/v1beta1
kind: TestAssert
timeout: 2
assertAll: [{celExpr: "true"}]
assertAny: [{celExpr: "false"}, {celExpr: "1"}]
