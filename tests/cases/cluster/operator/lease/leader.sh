export KUBECACHEDIR="$PWD/cache"
kubectl apply --server-side --force-conflicts --filename - --output 'jsonpath={.spec.holderIdentity}' <<END
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata: {name: leader}
spec: {holderIdentity: me, leaseDurationSeconds: 600}
END
echo " leads"
exec sleep 600
