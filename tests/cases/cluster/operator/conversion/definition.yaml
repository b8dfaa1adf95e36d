# Controllers read v1, which is the stored version, so no other test depends on the webhook.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: dials.__UNIQUE__.example.com}
spec:
  group: __UNIQUE__.example.com
  scope: Cluster
  names: {kind: Dial, plural: dials}
  versions:
  - name: v1
    served: true
    storage: true
    schema: &schema {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
  - {name: v1alpha1, served: true, storage: false, schema: *schema}
  conversion:
    strategy: Webhook
    webhook:
      conversionReviewVersions: [v1]
      clientConfig: {service: {namespace: __UNIQUE__, name: hooks, path: /convert}}
