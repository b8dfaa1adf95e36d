apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: doors.__UNIQUE__.example.com}
spec:
  group: __UNIQUE__.example.com
  names: {kind: Door, plural: doors}
  scope: Namespaced
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec: {type: object, properties: {state: {type: string}}}
