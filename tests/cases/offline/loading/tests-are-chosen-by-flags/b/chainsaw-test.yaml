apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: one, labels: {area: x}}
spec: {steps: []}
---
apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: two, labels: {area: z}}
spec: {steps: []}
