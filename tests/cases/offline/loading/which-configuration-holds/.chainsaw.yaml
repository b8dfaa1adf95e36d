apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Configuration
metadata: {name: settings}
spec: {repeatCount: 2}
