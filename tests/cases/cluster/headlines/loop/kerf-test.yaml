apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: it}
spec:
  timeouts: {apply: 1m, exec: 1m}
  steps:
  - try:
    - apply: {file: crd.yaml}
    - apply: {resource: {apiVersion: __UNIQUE__.example.com/v1, kind: Run, metadata: {name: r}, spec: {size: 1}}}
    - script:
        content: |
          for round in 1 2 3 4 5 6 7 8; do
            for phase in Queued Broken; do
              echo ---
              echo "{apiVersion: __UNIQUE__.example.com/v1, kind: Run, metadata: {name: r}, status: {phase: $phase}}"
            done
          done | kubectl -n $NAMESPACE apply --server-side --filename -
    - transition:
        timeout: 2s
        resource: {apiVersion: __UNIQUE__.example.com/v1, kind: Run, metadata: {name: r}}
        through: [Done]
