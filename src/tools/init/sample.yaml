apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata:
  name: __NAME__
spec:
  description: What this test shows.
  steps:
  - name: first
    description: What this step does.
    try:
    - apply:
        resource:
          apiVersion: v1
          kind: ConfigMap
          metadata: {name: settings}
          data: {colour: green}
      description: Create an object in the test's own namespace.
    - assert:
        resource:
          apiVersion: v1
          kind: ConfigMap
          metadata: {name: settings}
          data: {colour: green}
      description: Wait until an object has these fields.
    - delete:
        ref: {apiVersion: v1, kind: ConfigMap, name: settings}
      description: Delete it, and wait until it is gone.
    finally:
    - script:
        content: echo "this ran in $NAMESPACE"
      description: Run whatever happened.
