kubectl get configmaps -n "$NAMESPACE" -o name | grep -v root | cut -d/ -f2 | xargs echo left: >> "$LOG"
