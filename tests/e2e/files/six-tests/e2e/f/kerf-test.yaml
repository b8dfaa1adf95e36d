apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: f}
spec:
  timeouts: {apply: 30s, exec: 1m}
  steps:
  - try:
    - script: {content: 'printf "::add-mask::x\n  ::stop-commands::y\n##[error]z\n"; false'}
