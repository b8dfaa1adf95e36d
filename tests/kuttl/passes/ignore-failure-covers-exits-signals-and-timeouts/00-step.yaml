apiVersion: kuttl.dev/v1beta1
kind: TestStep
commands:
- {script: exit 3, ignoreFailure: true}
- {script: kill -9 $$, ignoreFailure: true}
- {command: sleep 60, timeout: 1, ignoreFailure: true}
