apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: __NAME__}
spec:
  __NAMESPACE_FIELD__: __NAMESPACE_VALUE__
  steps:
  - try:
    - create:
        resource:
          apiVersion: v1
          kind: ConfigMap
          metadata: {name: __NAME__}
          data: {state: one}
    - apply:
        resource:
          apiVersion: rbac.authorization.k8s.io/v1
          kind: ClusterRole
          metadata: {name: __NAME__}
    - patch:
        resource:
          apiVersion: v1
          kind: ConfigMap
          metadata: {name: __NAME__}
          data: {state: two}
    - assert:
        resource:
          apiVersion: v1
          kind: ConfigMap
          metadata: {name: __NAME__}
          data: {state: two}
    - create:
        resource:
          apiVersion: v1
          kind: ConfigMap
          metadata: {name: __NAME__}
          data: {state: one}
