# Kubeflow's operator resumes the SparkApplication $name within 2 s of its Workload's admission.
apiVersion: chainsaw.kyverno.io/v1alpha1
kind: StepTemplate
metadata: {name: resumes}
spec:
  try:
  - assert: {file: "kerf:kueue/admitted.yaml"}
  - sequence:
      timeout: 5s
      events:
      - appears:
          apiVersion: kueue.x-k8s.io/v1beta2
          kind: Workload
          metadata:
            (ownerReferences[0].name): ($name)
          status:
            +.conditions: [{type: Admitted, status: "True"}]
      - appears:
          apiVersion: sparkoperator.k8s.io/v1beta2
          kind: SparkApplication
          metadata: {name: ($name)}
          status: {applicationState: {state: RESUMING}}
        within: 2s
