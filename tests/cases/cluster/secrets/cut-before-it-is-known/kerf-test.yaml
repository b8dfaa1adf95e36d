apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: a}
spec:
  timeouts: {apply: 30s, exec: 1m}
  steps:
  - try:
    - script: {content: sh make.sh}
    - assert:
        timeout: 1s
        resource:
          apiVersion: v1
          kind: ConfigMap
          metadata: {name: c}
          data:
            url: (x_k8s_get($client, 'v1', 'ConfigMap', $namespace, 'c').data.wanted)
