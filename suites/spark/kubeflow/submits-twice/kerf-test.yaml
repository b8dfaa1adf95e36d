# `kerf explore` wrote this test from pi. It fails on Kubeflow's operator 2.5.2, which submits the application
# again after the conflict and then marks it FAILED while its driver runs. So it runs only with --set knownBugs=true.
apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata:
  name: submits-twice
spec:
  bindings:
  - name: name
    value: pi
  description: Spark's pi completes although the operator's first status update conflicts.
  faults:
  - at:
      target:
        kind: SparkApplication
        name: pi
        subresource: status
      verb: update
    do: conflict
    occurrence: 1
    operator: spark
  folder: ../pi
  if: ($values.knownBugs == `true` && $nodes == 'simulated')
  locks:
  - spark
  requires:
    apis:
    - sparkoperator.k8s.io/v1beta2
  steps:
  - use:
      template: kerf:spark/driver-account.yaml
  - name: completes
    try:
    - apply:
        file: pi.yaml
    - transition:
        resource:
          apiVersion: sparkoperator.k8s.io/v1beta2
          kind: SparkApplication
          metadata:
            name: pi
        through:
        - SUBMITTED
        - RUNNING
        timeout: 10m
    - simulate:
        becomes: ($values.fault == 'missing-file' && 'Failed' || 'Succeeded')
        name: pi-driver
    - transition:
        resource:
          apiVersion: sparkoperator.k8s.io/v1beta2
          kind: SparkApplication
          metadata:
            name: pi
        through:
        - COMPLETED
        timeout: 10m
    - if: ($nodes == 'real')
      logs:
        contains: Pi is roughly 3.
        name: pi-driver
  - if: ($nodes == 'real')
    use:
      template: kerf:spark/kubeflow/executors-cleaned-up.yaml
