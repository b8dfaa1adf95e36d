apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: it}
spec:
  timeouts: {apply: 1m, exec: 1m}
  steps:
  - try:
    - apply: {resource: {apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {state: first}}}
    - patch: {resource: {apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {state: second}}}
    - script: {content: kubectl create deployment web --image i -n $NAMESPACE}
    - assert: {timeout: 2m, resource: {apiVersion: v1, kind: Pod}}
    - assert: {timeout: 2m, resource: {apiVersion: v1, kind: Event, reason: ScalingReplicaSet}}
    - script: {content: exit 1}
    finally:
    - script: {content: kubectl label configmap a stage=finally -n $NAMESPACE}
