apiVersion: chainsaw.kyverno.io/v1alpha1
kind: StepTemplate
spec:
  use: {template: self.yaml}
