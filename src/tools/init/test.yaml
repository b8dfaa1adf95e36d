# yaml-language-server: $schema=__SCHEMA__
apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata:
  name: first
spec:
  description: The Deployment controller makes a ReplicaSet. That needs no nodes, so it also runs with `--on local`.
  requires: {controllers: true}
  steps:
  - name: a Deployment gets its ReplicaSet
    try:
    # Each test has a namespace of its own, and what it creates is deleted afterwards.
    - apply:
        resource:
          apiVersion: apps/v1
          kind: Deployment
          metadata:
            name: first
          spec:
            replicas: 2
            selector:
              matchLabels: {app: first}
            template:
              metadata:
                labels: {app: first}
              spec:
                containers:
                - name: pause
                  image: registry.k8s.io/pause:3.10
    # An assertion waits until some object has all of these fields.
    - assert:
        resource:
          apiVersion: apps/v1
          kind: ReplicaSet
          metadata:
            labels: {app: first}
          status:
            replicas: 2
