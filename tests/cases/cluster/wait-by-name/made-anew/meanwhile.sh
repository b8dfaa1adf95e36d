# It acts once the wait has begun, and has had time for its first read.
until grep -q "wait ConfigMap" events.jsonl; do sleep 0.1; done
sleep 1
kubectl -n "$NAMESPACE" delete configmap second
kubectl -n "$NAMESPACE" create configmap second --from-literal state=awake
