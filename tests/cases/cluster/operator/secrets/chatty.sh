export KUBECACHEDIR="$PWD/cache"
token=$(kubectl config view --raw --output 'jsonpath={.users[0].user.token}')
printf '%s\n' "$token" correct-horse-battery >secrets.txt
ls -l "$KUBECONFIG" | cut -c 1-10 >>"$LOG"
kubectl --token other get --raw /version 2>&1 | grep -o 'must be logged in' >>"$LOG"
kubectl create secret generic login --from-literal password=correct-horse-battery
echo "my token is $token and my password is correct-horse-battery"
exit 1
