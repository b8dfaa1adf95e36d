# The proxy with the client-go of Kubeflow's operator, whose watch of Pods is in protobuf:
#   kerf test tests/clients/client-go --config suites/spark/kubeflow/.kerf.yaml --on local --values FILE
apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: client-go}
spec:
  description: After a watch has expired it lists and watches again.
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
    - assert:
        resource: {apiVersion: kerf/v1alpha1, kind: Request, verb: watch, target: {kind: Pod}, code: 200}
    - description: it writes this Service in protobuf, in which kerf has to find the name
      assert:
        resource: {apiVersion: kerf/v1alpha1, kind: Request, verb: create, target: {kind: Service, name: pi-ui-svc}, changed: true}
