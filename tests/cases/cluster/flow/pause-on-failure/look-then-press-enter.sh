until grep -q 'press Enter' output; do sleep 0.05; done
# A run that did not pause would use this time to clean up.
sleep 0.5
kubectl get configmap kept -n "$UNIQUE" -o name >> "$LOG"
echo
