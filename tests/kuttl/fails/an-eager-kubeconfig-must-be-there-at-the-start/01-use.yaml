apiVersion: kuttl.dev/v1beta1
kind: TestStep
kubeconfig: other.kubeconfig
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: settings
