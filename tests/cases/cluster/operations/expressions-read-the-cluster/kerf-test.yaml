apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: it}
spec:
  timeouts: {exec: 1m}
  steps:
  - try:
    - script:
        content: '(sleep 0.3; kubectl create configmap late -n $NAMESPACE) >/dev/null 2>&1 &'
    - assert:
        timeout: 2m
        resource:
          "(x_k8s_exists($client, 'v1', 'ConfigMap', $namespace, 'late'))": true
          "(x_k8s_list($client, 'v1', 'ConfigMap', $namespace).items[?metadata.name == 'late'] | length(@))": 1
          (x_k8s_server_version($config).major): '1'
