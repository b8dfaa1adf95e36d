apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: edit}
spec:
  description: A Site's page is published, and so is an edit of it.
  steps:
  - name: publishes
    try:
    - apply: {file: ../site.yaml}
    - assert:
        resource: {apiVersion: example.com/v1, kind: Site, metadata: {name: blog}, status: {phase: Published}}

  - name: follows-an-edit
    try:
    - patch:
        resource: {apiVersion: example.com/v1, kind: Site, metadata: {name: blog}, spec: {page: Goodbye}}
    - assert:
        resource: {apiVersion: example.com/v1, kind: Site, metadata: {name: blog}, status: {observedGeneration: 2}}
    - assert:
        resource: {apiVersion: v1, kind: ConfigMap, metadata: {name: blog}, data: {index.html: Goodbye}}
