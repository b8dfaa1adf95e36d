apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: it}
spec:
  timeouts: {exec: 1m}
  steps:
  - try:
    - script: {content: '(sleep 0.5; touch late) > /dev/null 2>&1 &'}
    - script: {content: test -e late}
