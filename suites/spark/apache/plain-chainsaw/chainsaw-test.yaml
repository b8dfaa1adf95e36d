# The shape of the tests in Apache's own repository, with none of kerf's additions.
apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata:
  name: plain-chainsaw
spec:
  steps:
  - use:
      template: ../../../../assertions/spark/driver-account.yaml
  - try:
    - apply:
        file: ../succeeds/pi.yaml
    - assert:
        bindings:
        - name: name
          value: pi
        timeout: 10m
        file: ../../../../assertions/spark/apache/succeeded.yaml
    # Plain syntax cannot say that there was a Pod before.
    - error:
        bindings:
        - name: name
          value: pi
        file: ../../../../assertions/spark/apache/pod.yaml
    catch:
    - describe:
        apiVersion: spark.apache.org/v1
        kind: SparkApplication
    finally:
    - script:
        timeout: 2m
        content: kubectl delete sparkapplications.spark.apache.org pi --namespace "$NAMESPACE" --ignore-not-found
