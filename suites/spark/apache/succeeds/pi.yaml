apiVersion: spark.apache.org/v1
kind: SparkApplication
metadata:
  name: pi
  annotations: {suites.example.com/recording: succeeds}
spec:
  mainClass: org.apache.spark.examples.SparkPi
  jars: local:///opt/spark/examples/jars/spark-examples.jar
  runtimeVersions: {sparkVersion: 4.1.1}
  sparkConf:
    spark.executor.instances: "1"
    spark.kubernetes.authenticate.driver.serviceAccountName: spark
    spark.kubernetes.container.image: ($values.spark.image || 'apache/spark:4.1.1')
