# Values:
#   spark.image, busybox.image         the images of the work that is queued
#   kueue.manifest, kubeflow.manifest  absolute paths or URLs to install from, in place of the published releases
#   keepOperators                      `true` leaves both installed, for the next run on the same cluster
#   operator                           `installed` tests the cluster's own Apache operator, in place of the player
#   fault                              `periodic-admission` makes the player look at its Workloads every 120 s only
apiVersion: chainsaw.kyverno.io/v1alpha2
kind: Configuration
metadata: {name: kueue}
spec:
  timeouts: {apply: 30s, cleanup: 2m}
  setup:
  - description: the fault is one that the player knows
    assert:
      timeout: 1s
      resource:
        (contains(['none', 'periodic-admission'], $values.fault || 'none')): true
  - if: &nodes (length(x_k8s_list($client, 'v1', 'Node').items) > `0`)
    script:
      timeout: 20m
      env: &env
      - {name: KUBEFLOW, value: ($values.kubeflow.manifest || '')}
      - {name: KUEUE, value: ($values.kueue.manifest || '')}
      content: |
        set -e
        MANIFEST=$KUBEFLOW ../operators/manage install kubeflow
        MANIFEST=$KUEUE ../operators/manage install kueue
  - description: the webhooks of both answer
    if: *nodes
    retry: {timeout: 2m}
    create: {file: ../operators/kubeflow-probe.yaml, dryRun: true}
  - if: ($values.operator != 'installed' && !x_k8s_resource_exists($client, 'spark.apache.org/v1', 'SparkApplication'))
    create: {file: ../spark/apache/crds/spark.yaml}
  - if: ($values.operator != 'installed')
    script:
      timeout: 1m
      env: [{name: FAULT, value: ($values.fault || 'none')}]
      content: |
        set -e
        kubectl wait --for=condition=Established --filename ../spark/apache/crds/spark.yaml
        python3 -B ../spark/apache/player "$FAULT"
  teardown:
  - if: ($values.keepOperators != `true` && length(x_k8s_list($client, 'v1', 'Node').items) > `0`)
    script:
      timeout: 10m
      env: *env
      content: |
        set -e
        MANIFEST=$KUEUE ../operators/manage uninstall kueue
        MANIFEST=$KUBEFLOW ../operators/manage uninstall kubeflow
