apiVersion: chainsaw.kyverno.io/v1alpha2
kind: Configuration
metadata: {name: own}
spec:
  timeouts: {apply: 30s}
  setup:
  - apply: {resource: {apiVersion: v1, kind: ConfigMap, metadata: {name: __UNIQUE__}, data: {state: One}}}
  - patch: {resource: {apiVersion: v1, kind: ConfigMap, metadata: {name: __UNIQUE__}, data: {state: Two}}}
  - transition: {resource: &it {apiVersion: v1, kind: ConfigMap, metadata: {name: __UNIQUE__}}, state: (data.state), through: [One, Two], exactly: true}
  teardown:
  - sequence: {events: [appears: *it]}
