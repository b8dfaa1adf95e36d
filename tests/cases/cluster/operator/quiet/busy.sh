export KUBECACHEDIR="$PWD/cache"
echo started
while :; do kubectl create configmap a; done
