apiVersion: kuttl.dev/v1beta1
kind: TestStep
kubeconfig: other.kubeconfig
kubeconfigLoading: Lazy
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: settings
