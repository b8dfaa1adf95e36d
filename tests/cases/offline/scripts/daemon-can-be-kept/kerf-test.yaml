apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: a}
spec:
  timeouts: {apply: 30s, exec: 1m}
  steps:
  - try:
    - script:
        shell: bash
        content: |
          set -m
          KERF_TRACKING_ID= sh -c 'echo $$ > child; exec sleep 170' >/dev/null 2>&1 &
          until [ -s child ]; do sleep 0.05; done
