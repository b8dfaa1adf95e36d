apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: it}
spec:
  timeouts: {apply: 1m, exec: 1m}
  steps:
  - try:
    - apply:
        resource: {apiVersion: v1, kind: Secret, metadata: {name: own}, stringData: {password: correct-horse}}
    - script:
        content: |
          kubectl create secret generic other --from-literal key=battery-$(echo staple) --dry-run=client -o yaml |
            kubectl apply -n $NAMESPACE -f -
    - assert: {resource: {apiVersion: v1, kind: Secret, metadata: {name: other}}}
    - script: {content: 'kubectl get secrets -n $NAMESPACE -o yaml; echo correct-$(echo horse); cat $KUBECONFIG'}
    - get: {apiVersion: v1, kind: Secret, format: yaml}
    - assert:
        timeout: 1ms
        resource: {apiVersion: v1, kind: Secret, metadata: {name: own}, data: {password: ZXhwZWN0ZWQtdmFsdWU=}}
