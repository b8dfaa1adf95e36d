apiVersion: kuttl.dev/v1beta1
kind: TestAssert
timeout: 2
collectors:
- {command: "printf 'col%s\\n' lected"}
- {type: events}
- {selector: app=absent}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: absent
