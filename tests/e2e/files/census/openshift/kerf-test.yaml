apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: openshift}
spec:
  timeouts: {apply: 30s, exec: 1m}
  steps:
  - try:
    - script:
        content: |
          set -e
          kubectl() { command kubectl --namespace "$NAMESPACE" "$@"; }
          kubectl create serviceaccount builder
          kubectl create configmap openshift-service-ca.crt
          kubectl create rolebinding system:image-pullers --clusterrole view --user nobody
          kubectl create secret generic builder-dockercfg-x7k2p
          kubectl annotate secret builder-dockercfg-x7k2p \
            openshift.io/internal-registry-auth-token.service-account=builder
    - leftovers: {timeout: 1s}
