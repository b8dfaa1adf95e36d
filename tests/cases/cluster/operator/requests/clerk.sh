export KUBECACHEDIR="$PWD/cache"
until kubectl auth can-i create configmaps; do :; done
kubectl create configmap a
kubectl patch configmap a -p '{"data": {"b": "c"}}'
kubectl patch configmap a -p '{"data": {"b": "c"}}'
kubectl delete configmap a
echo done
exec sleep 600
