apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: it}
spec:
  compiler: cel
  steps:
  - try:
    - assert: {resource: {(2 * 4): 8}}
    - compiler: jp
      assert: {resource: {(`2`): 2}}
