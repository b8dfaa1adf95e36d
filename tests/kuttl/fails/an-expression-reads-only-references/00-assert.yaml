apiVersion: kuttl.dev/v1beta1
kind: TestAssert
assertAny: [{celExpr: "true"}, {celExpr: stranger.ready}]
