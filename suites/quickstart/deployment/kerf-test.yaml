apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: deployment}
spec:
  description: A Deployment makes its Pods through a ReplicaSet, and replaces lost ones.
  requires: {controllers: true}
  timeouts: {exec: 30s}
  steps:
  - name: makes-pods
    try:
    - apply: {file: web.yaml}
    - sequence:
        events:
        - appears: {apiVersion: apps/v1, kind: Deployment, metadata: {name: web}}
        - appears: {apiVersion: apps/v1, kind: ReplicaSet, metadata: {labels: {app: web}}}
        - appears: {apiVersion: v1, kind: Pod, metadata: {labels: {app: web}}}
    - assert:
        count: 2
        resource: {apiVersion: v1, kind: Pod, metadata: {labels: {app: web}}}

  - name: replaces-lost-pods
    try:
    - script:
        content: kubectl delete pods --namespace "$NAMESPACE" --selector app=web --wait=false
    # Both events may be over before this check starts. It looks back to the start of the test.
    - sequence:
        events:
        - disappears: {apiVersion: v1, kind: Pod, metadata: {labels: {app: web}}}
        - appears: {apiVersion: v1, kind: Pod, metadata: {labels: {app: web}}}
