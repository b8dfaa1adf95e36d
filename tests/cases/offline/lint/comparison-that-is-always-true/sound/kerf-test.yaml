apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata:
  name: sound
spec:
  steps:
  - try:
    - assert:
        resource:
          (volumes[?name == 'conf'] != `[]`): true
