# mine
apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Configuration
metadata: {name: own}
spec:
  skipDelete: true
  delayBeforeCleanup: 1s
  deletionPropagationPolicy: Orphan
  testFile: a
  includeTestRegex: b
  excludeTestRegex: c
  fullName: true
  catch:
  - events: {}
  failFast: true
  parallel: 2
  repeatCount: 3
  retries: 4
  forceTerminationGracePeriod: 5s
  namespace: d
  namespaceTemplate: {metadata: {labels: {e: f}}}
  namespaceTemplateCompiler: jp
  fastNamespaceDeletion: true
  reportFormat: XML
  reportPath: g
  reportName: h
  template: false
  compiler: cel
  timeouts: {exec: 6s}
  clusters: {other: {kubeconfig: i}}
  setup:
  - sleep: {duration: 7s}
  teardown:
  - sleep: {duration: 8s}
  lifecycles: [j.yaml]
  nodes: simulated
  explore: {known: [{finding: k, reason: l}]}
