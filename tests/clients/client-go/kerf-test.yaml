# The proxy with the client-go of Kubeflow's operator, whose watch of Pods is in protobuf:
#   kerf test tests/clients/client-go --config suites/spark/kubeflow/.kerf.yaml --on local --values FILE
apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: client-go}
spec:
  description: After a watch has expired it lists again, and goes on to see the driver's changes.
  folder: ../../../suites/spark/kubeflow/pi
  timeouts: {assert: 3m}
  faults:
  - {operator: spark, do: miss, at: {verb: create, target: {kind: Pod}}}
  steps:
  - use: {template: "kerf:spark/driver-account.yaml"}
  - try:
    - apply: {file: pi.yaml}
    - assert:
        resource: {apiVersion: kerf/v1alpha1, kind: Request, verb: list, target: {kind: Pod}, code: 200}
    - transition:
        resource: &pi {apiVersion: sparkoperator.k8s.io/v1beta2, kind: SparkApplication, metadata: {name: pi}}
        through: [RUNNING]
    - simulate: {name: pi-driver, becomes: Succeeded}
    - transition: {resource: *pi, through: [COMPLETED]}
    - description: it writes this Service in protobuf, in which kerf has to find the name
      assert:
        resource: {apiVersion: kerf/v1alpha1, kind: Request, verb: create, target: {kind: Service, name: pi-ui-svc}, changed: true}
