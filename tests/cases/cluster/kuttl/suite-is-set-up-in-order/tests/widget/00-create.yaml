apiVersion: __UNIQUE__.example.com/v1
kind: Widget
metadata: {name: one}
---
apiVersion: kuttl.dev/v1beta1
kind: TestStep
commands: [{script: test $NAMESPACE = __UNIQUE__}]
