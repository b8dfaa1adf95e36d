apiVersion: kuttl.dev/v1beta1
kind: TestAssert
timeout: 2
resourceRefs: [{apiVersion: v1, kind: ConfigMap, name: absent, ref: unused}]
