password=0123456789-0123456789-0123456789-zyxwvu
url="jdbc:postgresql://database.example.svc.cluster.local:5432/orders?login=$password"
kubectl -n $NAMESPACE create secret generic s --from-literal "pw=$password" >/dev/null
kubectl -n $NAMESPACE create configmap c --from-literal "url=$url&ssl=off" --from-literal "wanted=$url&ssl=on" >/dev/null
