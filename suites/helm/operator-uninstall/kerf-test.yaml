apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: operator-uninstall}
spec:
  description: Uninstalling a chart also removes the custom resource that its Job made.
  requires: {nodes: true}
  timeouts: {exec: 5m}
  bindings:
  - {name: image, value: "($values.kubectl.image || 'registry.k8s.io/kubectl:v1.34.3')"}
  - {name: fault, value: "($values.fault || 'none')"}
  - {name: release, value: caches}
  steps:
  - name: install
    try:
    - script:
        env: [{name: IMAGE, value: ($image)}, {name: FAULT, value: ($fault)}]
        content: helm install caches ./chart --namespace "$NAMESPACE" --set "image=$IMAGE,fault=$FAULT" --wait
    - assert:
        resource: {apiVersion: suites.example.com/v1, kind: Cache, metadata: {name: default}}
    cleanup:
    - delete: {file: chart/crds/caches.yaml}

  - name: uninstall
    use: {template: "kerf:helm/uninstalls-cleanly.yaml"}
