# .ci/broken-operator runs this test, and mends the operator afterwards.
apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: pi}
spec:
  timeouts: {apply: 1m, exec: 5m, cleanup: 2m}
  steps:
  - use: {template: "kerf:spark/driver-account.yaml"}
  - try:
    - if: ($values.undeclared != `true`)
      operator:
        name: spark
        pods: {namespace: spark-operator, selector: app.kubernetes.io/component=controller}
    - script:
        env: [{name: WAY, value: ($values.way)}]
        content: ./break "$WAY"
    - apply: {file: ../../suites/spark/kubeflow/pi/pi.yaml}
    - description: waits until the operator has tried, so that the timeout below can be short on any machine
      if: ($values.way == 'no-status-right')
      script:
        content: |
          until kubectl logs --namespace spark-operator deployment/spark-operator-controller |
            grep "forbidden.*$NAMESPACE" >/dev/null; do sleep 1; done
    - transition:
        resource: {apiVersion: sparkoperator.k8s.io/v1beta2, kind: SparkApplication, metadata: {name: pi}}
        through: [SUBMITTED, RUNNING, COMPLETED]
        timeout: 3s
