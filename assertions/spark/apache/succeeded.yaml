# The SparkApplication $name ran once, succeeded and was released. Plain Chainsaw syntax.
apiVersion: spark.apache.org/v1
kind: SparkApplication
metadata:
  name: ($name)
status:
  stateTransitionHistory:
    (*.currentStateSummary): [Submitted, DriverRequested, DriverStarted, DriverReady, RunningHealthy, Succeeded, ResourceReleased]
