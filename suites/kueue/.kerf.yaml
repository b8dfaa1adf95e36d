# Values:
#   kueue.program                      the absolute path of Kueue's manager, to run the test `job` with `--on local`
#   spark.image, busybox.image         the images of the work that is queued
#   kueue.version, kubeflow.version    the published releases to install, in place of 0.17.0 and 2.5.2
#   kueue.manifest, kubeflow.manifest  absolute paths or URLs to install from, in place of the published releases
#   keepOperators                      `true` leaves both installed, for the next run on the same cluster
#   operator                           `installed` tests the cluster's own Apache operator, in place of the player
#   fault                              `periodic-admission` makes the player look at its Workloads every 120 s only
apiVersion: chainsaw.kyverno.io/v1alpha2
kind: Configuration
metadata: {name: kueue}
spec:
  nodes: simulated
  timeouts: {apply: 30s, cleanup: 2m}
  setup:
  - description: the fault is one that the player knows
    assert:
      timeout: 1s
      resource:
        (contains(['none', 'periodic-admission'], $values.fault || 'none')): true
  - description: on a simulated node, the value kueue.program is set
    if: &simulated ($nodes == 'simulated')
    assert:
      timeout: 1s
      resource:
        ($values.kueue.program != null): true
  - if: &real ($nodes == 'real')
    script:
      timeout: 10m
      env: &kubeflow
      - {name: MANIFEST, value: ($values.kubeflow.manifest || '')}
      - {name: VERSION, value: ($values.kubeflow.version || '')}
      content: ../operators/manage install kubeflow
  - if: ($nodes != 'none')
    script:
      timeout: 10m
      env: &kueue
      - {name: MANIFEST, value: ($values.kueue.manifest || '')}
      - {name: VERSION, value: ($values.kueue.version || '')}
      - {name: NODES, value: ($nodes)}
      content: ../operators/manage install kueue
  - description: the webhooks of both answer
    if: *real
    retry: {timeout: 2m}
    create: {file: ../operators/kubeflow-probe.yaml, dryRun: true}
  - if: *simulated
    operator:
      name: kueue
      command: [($values.kueue.program), --config, ../operators/kueue-process.yaml]
      serviceAccount: kueue-system/kueue-controller-manager
      webhooks: {port: 9443, certDir: certs, service: kueue-system/kueue-webhook-service}
      ready: {logs: Starting workers}
  - if: ($nodes == 'real' && $values.operator != 'installed' && !x_k8s_resource_exists($client, 'spark.apache.org/v1', 'SparkApplication'))
    create: {file: ../spark/apache/crds/spark.yaml}
  - if: ($nodes == 'real' && $values.operator != 'installed')
    script:
      timeout: 1m
      env: [{name: FAULT, value: ($values.fault || 'none')}]
      content: |
        set -e
        kubectl wait --for=condition=Established --filename ../spark/apache/crds/spark.yaml
        python3 -B ../spark/apache/player "$FAULT"
  teardown:
  # Uninstalling takes its rights away, and its requests would then be counted as refused.
  - if: ($nodes == 'simulated' && $values.kueue.program != null)
    stop: {operator: kueue}
  - if: ($values.keepOperators != `true` && $nodes != 'none')
    script: {timeout: 10m, env: *kueue, content: ../operators/manage uninstall kueue}
  - if: ($values.keepOperators != `true` && $nodes == 'real')
    script: {timeout: 10m, env: *kubeflow, content: ../operators/manage uninstall kubeflow}
