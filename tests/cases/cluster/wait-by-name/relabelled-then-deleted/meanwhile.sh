# It acts once the wait has begun, and has had time for its first read.
until grep -q "wait ConfigMap" events.jsonl; do sleep 0.1; done
sleep 1
kubectl -n "$NAMESPACE" label configmap second crew-
kubectl -n "$NAMESPACE" delete configmap first second
