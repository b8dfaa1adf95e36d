apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: generated}
spec:
  namespaceTemplate: {metadata: {labels: {from: test}}}
  steps:
  - try:
    - assert:
        resource:
          apiVersion: v1
          kind: Namespace
          metadata: {name: ($namespace), labels: {from: test}}
    - script: {content: echo $NAMESPACE >> $LOG}
