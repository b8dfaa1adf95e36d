apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: present}
spec:
  description: A Pod runs until told otherwise, and `simulate` returns once the Pod has met its fate.
  steps:
  - try:
    - apply: {file: ../pod.yaml}
    - wait: {apiVersion: v1, kind: Pod, name: web, for: {condition: {name: Ready}}}
    - simulate: {name: web, becomes: NotReady}
    - script: {content: "kubectl get pod web -n $NAMESPACE | grep -E '0/1 +Running'"}
    - simulate: {name: other, becomes: Failed}
    - simulate: {selector: app!=web, becomes: Failed}
    - simulate: {selector: app=web, becomes: Succeeded}
    - script: {content: "kubectl get pod web -n $NAMESPACE | grep Completed"}
