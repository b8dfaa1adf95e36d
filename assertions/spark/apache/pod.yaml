# A driver or an executor of the SparkApplication $name. Plain Chainsaw syntax.
apiVersion: v1
kind: Pod
metadata:
  labels:
    spark.operator/spark-app-name: ($name)
