apiVersion: chainsaw.kyverno.io/v1alpha2
kind: Configuration
metadata: {name: own}
spec:
  error: {catch: [{script: {content: echo run >> $LOG}}, {script: {content: 'false'}}]}
