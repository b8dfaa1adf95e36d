apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: a}
spec:
  timeouts: {apply: 30s, exec: 1m}
  steps:
  - try:
    - apply:
        resource:
          apiVersion: v1
          kind: Secret
          metadata: {name: s}
          stringData: {a: (env('PHRASE')), b: (env('UNIQUE')), c: (to_string(`73197000` + `319`))}
    - script:
        content: |
          kubectl -n $NAMESPACE create configmap c --from-literal "phrase=$PHRASE" --from-literal $UNIQUE=x
          kubectl -n $NAMESPACE create job j --image none --dry-run=client -o yaml |
            sed "s/^spec:/spec:\n  suspend: true\n  backoffLimit: $((73197000 + 319))/" | kubectl -n $NAMESPACE create -f -
          kubectl -n $NAMESPACE get configmap/c job/j -o yaml
          exit 1
