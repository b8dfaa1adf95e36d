# Suspends the SparkApplication $name once it runs, and waits until its Pods are gone.
apiVersion: chainsaw.kyverno.io/v1alpha1
kind: StepTemplate
metadata: {name: suspends}
spec:
  try:
  - transition:
      resource: &application {apiVersion: sparkoperator.k8s.io/v1beta2, kind: SparkApplication, metadata: {name: ($name)}}
      through: [SUBMITTED, RUNNING]
      timeout: 10m
  - sequence:
      events:
      - appears: {apiVersion: v1, kind: Pod, metadata: {labels: {sparkoperator.k8s.io/app-name: ($name)}}}
  - patch:
      resource: {apiVersion: sparkoperator.k8s.io/v1beta2, kind: SparkApplication, metadata: {name: ($name)}, spec: {suspend: true}}
  - transition:
      resource: *application
      through: [SUSPENDING, SUSPENDED]
      timeout: 2m
  - error: {file: "kerf:spark/kubeflow/pod.yaml", timeout: 2m}
