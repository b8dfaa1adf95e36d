apiVersion: kuttl.dev/v1beta1
kind: TestAssert
commands: [{script: kill -0 "$(cat ../../manager.pid)"}]
