# Values:
#   operator  `installed` tests the cluster's own operator. Otherwise its part is played from recordings/.
#   fault     `workload-without-queue` makes the player create a Workload for unlabelled work, and delete it at once.
apiVersion: chainsaw.kyverno.io/v1alpha2
kind: Configuration
metadata: {name: apache}
spec:
  setup:
  - description: the fault is one that the player knows
    assert:
      timeout: 1s
      resource:
        (contains(['none', 'workload-without-queue'], $values.fault || 'none')): true
  - if: ($values.operator != 'installed' && !x_k8s_resource_exists($client, 'spark.apache.org/v1', 'SparkApplication'))
    create: {file: crds/spark.yaml}
  - if: (!x_k8s_resource_exists($client, 'kueue.x-k8s.io/v1beta2', 'Workload'))
    create: {file: crds/workload.yaml}
  - if: ($values.operator != 'installed')
    script:
      timeout: 1m
      env: [{name: FAULT, value: ($values.fault || 'none')}]
      content: |
        set -e
        kubectl wait --for=condition=Established --filename crds/spark.yaml --filename crds/workload.yaml
        python3 -B player "$FAULT"
