apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: sites.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Site, plural: sites}
  versions:
  - name: v1
    served: true
    storage: true
    subresources: {status: {}}
    schema:
      openAPIV3Schema:
        type: object
        required: [spec]
        properties:
          spec:
            type: object
            required: [page]
            properties:
              page: {type: string}
              replicas: {type: integer, minimum: 0, default: 0}
          status:
            type: object
            properties:
              phase: {type: string, enum: [Published, Serving]}
              observedGeneration: {type: integer}
              readyReplicas: {type: integer}
              uploadKey: {type: string}
              checkedAt: {type: string}
