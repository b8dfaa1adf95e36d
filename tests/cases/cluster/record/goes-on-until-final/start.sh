until kubectl run pi --image none --restart Never 2>/dev/null; do sleep 0.1; done
# This stands for the kubelet, and acts only after the command has ended.
(
  while kill -0 $$ 2>/dev/null; do sleep 0.1; done
  sleep 1
  kubectl patch pod pi --subresource status --type merge -p '{"status": {"phase": "Succeeded"}}'
) &
