# Values:
#   kubeflow.program   the absolute path of `spark-operator`, to run it as a process with `--on local`
#   spark.home         the SPARK_HOME of that process
#   spark.image        Spark with Python and its examples
#   kubeflow.version   the published chart to install, in place of 2.5.2
#   kubeflow.manifest  an absolute path or a URL to install the operator from, in place of a published chart
#   keepOperators      `true` leaves the operator installed, for the next run on the same cluster
#   fault              `missing-file` breaks the application of the test `pi`
apiVersion: chainsaw.kyverno.io/v1alpha2
kind: Configuration
metadata: {name: kubeflow}
spec:
  nodes: simulated
  timeouts: {apply: 30s, cleanup: 2m}
  setup:
  - description: the fault is one that this suite knows
    assert:
      timeout: 1s
      resource:
        (contains(['none', 'missing-file'], $values.fault || 'none')): true
  - description: on a simulated node, the values kubeflow.program and spark.home are set
    if: &simulated ($nodes == 'simulated')
    assert:
      timeout: 1s
      resource:
        ($values.kubeflow.program != null && $values.spark.home != null): true
  - if: ($nodes != 'none')
    script:
      timeout: 10m
      env: &env
      - {name: MANIFEST, value: ($values.kubeflow.manifest || '')}
      - {name: VERSION, value: ($values.kubeflow.version || '')}
      - {name: NODES, value: ($nodes)}
      content: ../../operators/manage install kubeflow
  - description: the operator's webhook answers
    if: ($nodes == 'real')
    retry: {timeout: 2m}
    create: {file: ../../operators/kubeflow-probe.yaml, dryRun: true}
  - if: *simulated
    operator:
      name: spark
      command:
      - ($values.kubeflow.program)
      - controller
      - start
      - --namespaces=""
      - --health-probe-bind-address=0
      - --metrics-bind-address=0
      env: [{name: SPARK_HOME, value: ($values.spark.home)}]
      serviceAccount: spark-operator/spark-operator-controller
      ready: {logs: Starting workers}
  teardown:
  # Uninstalling takes its rights away, and its requests would then be counted as refused.
  - if: ($nodes == 'simulated' && $values.kubeflow.program != null && $values.spark.home != null)
    stop: {operator: spark}
  - if: ($values.keepOperators != `true` && $nodes != 'none')
    script: {timeout: 5m, env: *env, content: ../../operators/manage uninstall kubeflow}
