apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: it}
spec:
  namespace: __UNIQUE__
  steps:
  - try:
    - script: {content: echo $NAMESPACE >> $LOG}
