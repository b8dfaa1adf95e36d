# Apache's SparkApplication $name gets its first Pod within 2 s of its Workload's admission.
apiVersion: chainsaw.kyverno.io/v1alpha1
kind: StepTemplate
metadata: {name: resumes}
spec:
  try:
  - assert: {file: "kerf:kueue/apache-application/admitted.yaml"}
  - sequence:
      timeout: 5s
      events:
      - appears:
          apiVersion: kueue.x-k8s.io/v1beta2
          kind: Workload
          metadata:
            labels:
              spark.operator/spark-app-name: ($name)
          status:
            +.conditions: [{type: Admitted, status: "True"}]
      - appears:
          apiVersion: v1
          kind: Pod
          metadata:
            labels:
              spark.operator/spark-app-name: ($name)
        within: 2s
