apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: subchart-upgrade}
spec:
  description: A subchart that is switched on in an upgrade can run its hook.
  requires: {nodes: true}
  timeouts: {exec: 5m}
  bindings:
  - {name: image, value: "($values.kubectl.image || 'registry.k8s.io/kubectl:v1.34.3')"}
  - {name: fault, value: "($values.fault || 'none')"}
  steps:
  - name: install-without-the-subchart
    try:
    - script:
        content: helm install shop ./chart --namespace "$NAMESPACE"

  - name: upgrade-with-it
    # Without this, a hook that cannot start blocks Helm for five minutes, and Helm does not say why.
    invariants:
    - never: {file: "kerf:helm/failed-create.yaml"}
    try:
    - script:
        env: [{name: IMAGE, value: ($image)}, {name: FAULT, value: ($fault)}]
        content: >-
          helm upgrade shop ./chart --namespace "$NAMESPACE"
          --set "database.enabled=true,database.image=$IMAGE,database.fault=$FAULT"
    # Helm has deleted the Job by now. A transition also sees objects that are gone.
    - transition:
        resource: {apiVersion: batch/v1, kind: Job, metadata: {name: migrate}}
        through: [Complete]
