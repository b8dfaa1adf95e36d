ready='{"status": {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}}'
while sleep 0.2; do
  for pod in $(kubectl -n "$NAMESPACE" get pods --field-selector status.phase=Pending --output name); do
    kubectl -n "$NAMESPACE" patch "$pod" --subresource status --patch "$ready"
  done
done
