apiVersion: kuttl.dev/v1beta1
kind: TestSuite
testDirs: [tests]
timeout: 90
commands:
# Plays a controller that releases the network once the subnet is gone.
- background: true
  script: |
    until [ -s namespace ]; do sleep 0.1; done
    NAMESPACE=$(cat namespace)
    kubectl wait -n $NAMESPACE --for delete configmap/subnet --timeout 60s
    kubectl patch -n $NAMESPACE configmap network --type merge -p '{"metadata":{"finalizers":null}}'
