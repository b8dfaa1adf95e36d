apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: gate}
spec:
  description: A Pod is bound only once its scheduling gate is lifted.
  steps:
  - try:
    - apply:
        resource:
          apiVersion: v1
          kind: Pod
          metadata: {name: web}
          spec:
            schedulingGates: [{name: example.com/hold}]
            containers: [{name: main, image: "busybox:1.36"}]
    - simulate: {name: web, becomes: Running}
    - assert: {resource: {apiVersion: v1, kind: Pod, metadata: {name: web}, spec: {(nodeName): null}}}
    - patch:
        resource: {apiVersion: v1, kind: Pod, metadata: {name: web}, spec: {schedulingGates: []}}
    - wait: {apiVersion: v1, kind: Pod, name: web, for: {condition: {name: Ready}}}
