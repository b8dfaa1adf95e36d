apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: it}
spec:
  steps:
  - try:
    - transition:
        resource:
          apiVersion: spark.apache.org/v1
          kind: SparkApplication
          metadata: {name: pi}
        through: [Submitted, Suspended, Submitted]
