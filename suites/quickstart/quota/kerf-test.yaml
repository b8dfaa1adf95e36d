apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: quota}
spec:
  description: A ResourceQuota counts what is used, and refuses one more.
  requires: {controllers: true}
  steps:
  - name: fills-up
    try:
    - apply:
        resource:
          apiVersion: v1
          kind: ResourceQuota
          metadata: {name: one-secret}
          spec: {hard: {secrets: "1"}}
    - assert:
        resource: {apiVersion: v1, kind: ResourceQuota, metadata: {name: one-secret}, status: {used: {secrets: "0"}}}
    - create:
        resource: {apiVersion: v1, kind: Secret, metadata: {name: first}}
    - assert:
        resource: {apiVersion: v1, kind: ResourceQuota, metadata: {name: one-secret}, status: {used: {secrets: "1"}}}

  - name: refuses-more
    try:
    - create:
        resource: {apiVersion: v1, kind: Secret, metadata: {name: second}}
        expect:
        - check:
            (contains($error || '', 'exceeded quota')): true
