apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: a}
spec:
  timeouts: {apply: 30s, exec: 1m}
  steps:
  - try:
    - script:
        timeout: 2s
        content: |
          sh -c 'trap "" TERM; echo $$ > stubborn; exec sleep 600' &
          trap 'echo term >> $LOG' TERM
          sleep 600 & wait
