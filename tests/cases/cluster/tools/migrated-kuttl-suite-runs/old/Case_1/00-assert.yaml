apiVersion: kuttl.dev/v1beta1
kind: TestAssert
timeout: 9
collectors: [{type: events}]
---
apiVersion: v1
kind: ConfigMap
metadata: {name: a}
