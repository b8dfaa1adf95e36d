apiVersion: chainsaw.kyverno.io/v1alpha2
kind: Configuration
metadata:
  name: own
spec:
  cleanup:
    delayBeforeCleanup: 1s
    skipDelete: true
  clusters:
    other:
      kubeconfig: i
  deletion:
    propagation: Orphan
  discovery:
    excludeTestRegex: c
    fullName: true
    includeTestRegex: b
    testFile: a
  error:
    catch:
    - events: {}
  execution:
    failFast: true
    forceTerminationGracePeriod: 5s
    parallel: 2
    repeatCount: 3
    retries: 4
  explore:
    known:
    - finding: k
      reason: l
  lifecycles:
  - j.yaml
  namespace:
    compiler: jp
    fastDelete: true
    name: d
    template:
      metadata:
        labels:
          e: f
  nodes: simulated
  report:
    format: XML
    name: h
    path: g
  setup:
  - sleep:
      duration: 7s
  teardown:
  - sleep:
      duration: 8s
  templating:
    compiler: cel
    enabled: false
  timeouts:
    exec: 6s
