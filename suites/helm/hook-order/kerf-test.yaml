apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: hook-order}
spec:
  description: A hook's account outlives the Job that needs it, but not the release.
  requires: {nodes: true}
  bindings:
  - {name: image, value: "($values.kubectl.image || 'registry.k8s.io/kubectl:v1.34.3')"}
  - {name: fault, value: "($values.fault || 'none')"}
  - {name: release, value: seeded}
  - {name: account, value: seed}
  - {name: job, value: seed}
  steps:
  - name: install
    try:
    # In the background, as Helm blocks for five minutes when the order is wrong. kerf ends what a script leaves running.
    - script:
        timeout: 1m
        env: [{name: IMAGE, value: ($image)}, {name: FAULT, value: ($fault)}]
        content: |
          set -e
          helm install seeded ./chart --namespace "$NAMESPACE" --set "image=$IMAGE,fault=$FAULT" --dry-run=server >/dev/null
          helm install seeded ./chart --namespace "$NAMESPACE" --set "image=$IMAGE,fault=$FAULT" >/dev/null 2>&1 &
    # If Helm is stuck, the next step shows the order that led there.
    - continueOnError: true
      assert:
        timeout: 5m
        file: kerf:helm/deployed.yaml
        failWhen: {apiVersion: v1, kind: Event, reason: FailedCreate}

  - name: order
    use: {template: "kerf:helm/account-outlives-job.yaml"}

  - name: installed
    try:
    - assert:
        resource: {apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {seeded: "yes"}}

  - name: uninstall
    use: {template: "kerf:helm/uninstalls-cleanly.yaml"}
