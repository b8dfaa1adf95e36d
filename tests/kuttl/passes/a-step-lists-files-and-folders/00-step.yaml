apiVersion: kuttl.dev/v1beta1
kind: TestStep
apply: [objects, "${UNSET}single.yml"]
assert: [objects, single.yml]
error: [objects/ignored.yml]
