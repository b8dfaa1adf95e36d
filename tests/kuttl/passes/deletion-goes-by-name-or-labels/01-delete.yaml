apiVersion: kuttl.dev/v1beta1
kind: TestStep
delete:
- {apiVersion: v1, kind: ConfigMap, labels: {tier: web}}
- {apiVersion: v1, kind: ConfigMap, name: absent}
