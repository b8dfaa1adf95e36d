apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: a}
spec:
  timeouts: {apply: 30s, exec: 1m}
  steps:
  - try:
    - script: {content: "printf '\\377\\033[2J\\001]]><script>x</script>\\000'; exit 1"}
