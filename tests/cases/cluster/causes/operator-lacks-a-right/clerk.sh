export KUBECACHEDIR="$PWD/cache"
# The first tries may be refused, until the API server has seen the RoleBinding.
until kubectl create configmap web; do sleep 0.1; done
kubectl create service clusterip web --tcp 80 2>/dev/null
echo done
exec sleep 600
