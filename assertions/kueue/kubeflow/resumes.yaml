# Kubeflow's SparkApplication $name is resumed within 2 s of its Workload's admission.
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
      - disappears:
          apiVersion: sparkoperator.k8s.io/v1beta2
          kind: SparkApplication
          metadata: {name: ($name)}
          spec: {suspend: true}
        within: 2s
