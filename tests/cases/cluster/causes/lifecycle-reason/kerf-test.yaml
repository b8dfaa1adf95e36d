apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: it}
spec:
  timeouts: {apply: 1m, exec: 1m}
  steps:
  - try:
    - apply: {file: crd.yaml}
    - apply:
        resource:
          apiVersion: __UNIQUE__.example.com/v1
          kind: Run
          metadata: {name: r}
          status:
            phase: Broken
            why: |
              java.io.IOException: disk full
                  at org.example.Disk.write(Disk.java:3)
                  at org.example.Job.run(Job.java:2)
                  at org.example.Main.main(Main.java:1)
    - assert:
        timeout: 1ms
        resource: {apiVersion: __UNIQUE__.example.com/v1, kind: Run, metadata: {name: r}, status: {phase: Done}}
