# Values:
#   spark.image        Spark with Python and its examples
#   kubeflow.manifest  an absolute path or a URL to install the operator from, in place of its published chart
#   keepOperators      `true` leaves the operator installed, for the next run on the same cluster
#   fault              `missing-file` breaks the application of the test `pi`
apiVersion: chainsaw.kyverno.io/v1alpha2
kind: Configuration
metadata: {name: kubeflow}
spec:
  timeouts: {apply: 30s, cleanup: 2m}
  setup:
  - description: the fault is one that this suite knows
    assert:
      timeout: 1s
      resource:
        (contains(['none', 'missing-file'], $values.fault || 'none')): true
  - if: &nodes (length(x_k8s_list($client, 'v1', 'Node').items) > `0`)
    script:
      timeout: 10m
      env: &env
      - {name: MANIFEST, value: ($values.kubeflow.manifest || '')}
      content: ../../operators/manage install kubeflow
  - description: the operator's webhook answers
    if: *nodes
    retry: {timeout: 2m}
    create: {file: ../../operators/kubeflow-probe.yaml, dryRun: true}
  teardown:
  - if: ($values.keepOperators != `true` && length(x_k8s_list($client, 'v1', 'Node').items) > `0`)
    script: {timeout: 5m, env: *env, content: ../../operators/manage uninstall kubeflow}
