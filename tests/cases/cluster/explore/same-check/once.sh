# It tries each write once, and never again.
export KUBECACHEDIR="$PWD/cache"
kubectl create configmap a
kubectl create configmap b
echo done
exec sleep 600
