apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: garbage}
spec:
  description: Deleting a Deployment leaves nothing behind, of any kind.
  requires: {controllers: true}
  timeouts: {exec: 30s}
  steps:
  - name: create
    try:
    - script:
        content: kubectl create --namespace "$NAMESPACE" --filename ../deployment/web.yaml
    - assert:
        count: 2
        resource: {apiVersion: v1, kind: Pod}

  # Run with `--set cascade=orphan` to see this step fail.
  - name: delete
    try:
    - script:
        env: [{name: CASCADE, value: ($values.cascade || 'background')}]
        content: kubectl delete deployment web --namespace "$NAMESPACE" --cascade="$CASCADE"
    - leftovers: {timeout: 10s}
