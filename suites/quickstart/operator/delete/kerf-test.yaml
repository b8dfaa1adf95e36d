apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: delete}
spec:
  description: A Site has a finalizer, which the operator removes when the Site is deleted.
  steps:
  - try:
    - apply: {file: ../site.yaml}
    - assert:
        resource:
          apiVersion: example.com/v1
          kind: Site
          metadata: {name: blog, finalizers: [example.com/reader-role]}
          status: {phase: Published}
    - delete: {file: ../site.yaml}
