# Says whether each of the built-in assertions takes the Workload in $1 as queued.
for file in queued apache-application/queued apache-cluster/queued; do
  sed 's/($name)/pi/' "$REPOSITORY/assertions/kueue/$file.yaml" > tree.yaml
  if kerf assert tree.yaml -r "$1" --clustered >> "$LOG" 2>&1; then echo yes; else echo no; fi
done | xargs
