# Kueue's configuration where it runs as a process. kerf writes its certificate, and it listens on loopback only.
apiVersion: config.kueue.x-k8s.io/v1beta2
kind: Configuration
namespace: kueue-system
featureGates: {VisibilityOnDemand: false}
integrations: {frameworks: [batch/job]}
# With this off, Kueue insists on files under /etc. So it stays on, and is pointed at admission webhooks that do not
# exist. It still puts its own authority into its CRDs, so only their stored version, v1beta2, can be used.
internalCertManagement: {enable: true, webhookServiceName: unused-webhook-service}
leaderElection: {leaderElect: false}
health: {healthProbeBindAddress: "0"}
metrics: {bindAddress: "0"}
webhook: {host: 127.0.0.1, port: 9443, certDir: certs}
