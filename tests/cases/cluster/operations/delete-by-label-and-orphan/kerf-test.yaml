apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: it}
spec:
  timeouts: {apply: 30s}
  steps:
  - try:
    - apply:
        resource:
          apiVersion: v1
          kind: ConfigMap
          metadata: {name: owner, labels: {go: now}}
        outputs: [{name: uid, value: (metadata.uid)}]
    - apply:
        resource:
          apiVersion: v1
          kind: ConfigMap
          metadata:
            name: owned
            ownerReferences:
            - {apiVersion: v1, kind: ConfigMap, name: owner, uid: ($uid)}
    - delete:
        timeout: 2m
        ref: {apiVersion: v1, kind: configmap, labels: {go: now}}
        deletionPropagationPolicy: Orphan
    - error:
        timeout: 1ms
        resource: {apiVersion: v1, kind: ConfigMap, metadata: {name: owner}}
    - assert:
        timeout: 1ms
        resource:
          apiVersion: v1
          kind: ConfigMap
          metadata: {name: owned, (ownerReferences): null}
    - delete: {ref: {apiVersion: v1, kind: Secret, name: never-there}}
