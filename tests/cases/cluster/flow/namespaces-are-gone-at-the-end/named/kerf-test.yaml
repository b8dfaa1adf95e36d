apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: named}
spec:
  namespace: __UNIQUE__-named
  steps:
  - try:
    - script: {content: echo $NAMESPACE >> $LOG}
