# It writes in the three undisturbed runs, and not after them.
export KUBECACHEDIR="$PWD/cache"
echo run >>runs
[ "$(wc -l <runs)" -gt 3 ] || kubectl create configmap a
echo done
exec sleep 600
