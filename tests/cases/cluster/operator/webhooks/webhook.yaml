# Its selector keeps it from every other test's objects.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: __UNIQUE__}
webhooks:
- name: deny.example.com
  admissionReviewVersions: [v1]
  sideEffects: None
  clientConfig: {service: {namespace: __UNIQUE__, name: hooks, path: /deny}}
  objectSelector: {matchLabels: {hooked: __UNIQUE__}}
  rules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [configmaps]}]
