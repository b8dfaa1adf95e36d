# The SparkApplication $name had an executor at some time in this test, and has none left.
apiVersion: chainsaw.kyverno.io/v1alpha1
kind: StepTemplate
metadata: {name: executors-cleaned-up}
spec:
  try:
  - sequence:
      timeout: 2m
      events:
      - appears: &executor
          apiVersion: v1
          kind: Pod
          metadata:
            labels:
              spark-role: executor
              sparkoperator.k8s.io/app-name: ($name)
      - disappears: *executor
  - error: {resource: *executor, timeout: 2m}
