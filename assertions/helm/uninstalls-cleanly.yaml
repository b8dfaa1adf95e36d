# Uninstalls the release $release, and fails if anything is left of it, of whatever kind.
apiVersion: chainsaw.kyverno.io/v1alpha1
kind: StepTemplate
metadata: {name: uninstalls-cleanly}
spec:
  try:
  - script:
      timeout: 5m
      env: [{name: RELEASE, value: ($release)}]
      # Helm 4's own way to wait sometimes gives up at once, and fails because an object is still being deleted.
      content: |
        case $(helm version --short) in
          v3.*) wait=--wait ;;
          *) wait=--wait=legacy ;;
        esac
        helm uninstall "$RELEASE" --namespace "$NAMESPACE" --cascade foreground "$wait"
  - leftovers:
      timeout: 10s
      allow:
      # By design, Helm never deletes what a chart has in crds/.
      - {apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition}
