apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: runs.__UNIQUE__.example.com}
spec:
  group: __UNIQUE__.example.com
  scope: Namespaced
  names: {kind: Run, plural: runs}
  versions:
  - name: v1
    served: true
    storage: true
    schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
