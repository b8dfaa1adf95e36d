apiVersion: chainsaw.kyverno.io/v1alpha1
kind: StepTemplate
metadata: {name: shared}
spec:
  bindings: [{name: a, value: template}, {name: b, value: template}]
  try:
  - script:
      env: [{name: IT, value: "(to_string([$a, $b]))"}]
      content: echo $IT >> $LOG
  cleanup:
  - script: {content: echo $(basename $PWD) >> $LOG}
