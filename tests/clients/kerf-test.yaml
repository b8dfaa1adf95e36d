# The proxy with a real Fabric8, which is that of spark-submit:
#   kerf test tests/clients --on local --set sparkHome=FOLDER
apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: fabric8}
spec:
  description: It watches over a WebSocket, and is told of a change that a fault has held back.
  timeouts: {assert: 3m}
  faults:
  - {operator: submit, do: lag, at: {verb: create, target: {kind: Pod}}}
  steps:
  - try:
    - operator:
        name: submit
        env: [{name: SPARK_HOME, value: ($values.sparkHome)}]
        command:
        - sh
        - -c
        - |
          "$SPARK_HOME/bin/spark-submit" --deploy-mode cluster \
            --master "k8s://https://$KUBERNETES_SERVICE_HOST:$KUBERNETES_SERVICE_PORT" \
            --conf spark.kubernetes.namespace="$NAMESPACE" --conf spark.kubernetes.driver.pod.name=driver \
            --conf spark.kubernetes.container.image=spark local:///pi.py &&
            kubectl create configmap finished && sleep 600
    - assert:
        resource: {apiVersion: kerf/v1alpha1, kind: Request, verb: watch, target: {kind: Pod, name: driver}, code: 101}
    - patch:
        subresource: status
        resource: {apiVersion: v1, kind: Pod, metadata: {name: driver}, status: {phase: Succeeded}}
    - assert:
        resource: {apiVersion: v1, kind: ConfigMap, metadata: {name: finished}}
