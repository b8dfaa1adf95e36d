apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: it}
spec:
  timeouts: {apply: 30s, exec: 30s}
  steps:
  - try:
    - apply:
        resource: {apiVersion: v1, kind: ConfigMap, metadata: {name: owner}}
        outputs: [{name: uid, value: (metadata.uid)}]
    - script:
        env: [{name: OWNER, value: ($uid)}]
        content: sed "s/OWNER/$OWNER/" child.yaml | kubectl create -f -
    - leftovers:
        timeout: 1s
        allow:
        - (metadata.name != '__UNIQUE__'): true # what other tests make meanwhile
