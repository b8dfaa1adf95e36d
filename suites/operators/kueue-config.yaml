# Kueue 0.17 queues Kubeflow's SparkApplication only behind a feature gate.
apiVersion: v1
kind: ConfigMap
metadata: {name: kueue-manager-config, namespace: kueue-system}
data:
  controller_manager_config.yaml: |
    apiVersion: config.kueue.x-k8s.io/v1beta2
    kind: Configuration
    featureGates: {SparkApplicationIntegration: true}
    integrations:
      frameworks: [batch/job, sparkoperator.k8s.io/sparkapplication]
    health: {healthProbeBindAddress: ":8081"}
    metrics: {bindAddress: ":8443"}
    webhook: {port: 9443}
