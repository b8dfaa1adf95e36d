apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: it}
spec:
  timeouts: {apply: 1m, exec: 1m}
  steps:
  - try:
    - apply: {file: deployment.yaml}
    - assert: {timeout: 2m, resource: {apiVersion: v1, kind: Pod}}
    - description: there is no kubelet to make the Pod ready
      script:
        content: |
          kubectl -n $NAMESPACE patch $(kubectl -n $NAMESPACE get pods --output name) --subresource status \
            -p '{"status": {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}}'
    - operator: {name: web, pods: {selector: app=web}, timeout: 1m}
    - script: {content: kubectl -n $NAMESPACE scale deployment web --replicas 0}
    - error: {timeout: 2m, resource: {apiVersion: v1, kind: Pod}}
    - assert: {timeout: 1ms, resource: {apiVersion: v1, kind: Service, metadata: {name: web}}}
