apiVersion: kuttl.dev/v1beta1
kind: TestStep
commands:
- {command: "sh -c 'echo a $$0 >> $LOG'", namespaced: true}
- {script: 'false', ignoreFailure: true}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: a}
