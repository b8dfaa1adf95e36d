# What the proxy adds to an operator's request:  kerf test benches/proxy --on local --verbose
apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: proxy}
spec:
  timeouts: {exec: 1m, assert: 10m}
  steps:
  - try:
    - description: the same ServiceAccount asks both ways
      script:
        content: |
          set -e
          kubectl -n $NAMESPACE create serviceaccount measure >&2
          kubectl -n $NAMESPACE create role measure --verb '*' --resource configmaps >&2
          kubectl -n $NAMESPACE create rolebinding measure --role measure --serviceaccount $NAMESPACE:measure >&2
          kubectl config view --raw --flatten --output 'jsonpath={.clusters[0].cluster}'
          echo
          kubectl -n $NAMESPACE create token measure
        skipLogOutput: true
        outputs: [{name: direct, value: ($stdout)}]
    - operator:
        name: measure
        command: [python3, -B, measure.py]
        env: [{name: DIRECT, value: ($direct)}]
        serviceAccount: measure
        ready: {logs: measured}
    - script:
        content: kubectl -n $NAMESPACE get configmap result --output 'jsonpath={.data.table}'
    - assert:
        timeout: 1s
        resource: {apiVersion: v1, kind: ConfigMap, metadata: {name: result}, data: {(to_number(addedMs) < `1`): true}}
