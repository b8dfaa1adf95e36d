apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: killed}
spec:
  namespace: default
  steps:
  - try:
    - operator:
        name: parent
        command: [sh, -c, 'sleep 600 & echo $$ $! >pids; echo up; wait']
        ready: {logs: up}
    - script: {content: touch ready}
    - sleep: {duration: 10m}
