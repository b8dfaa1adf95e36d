for namespace in elsewhere "$WATCHED" "$WATCHED" "$WATCHED"; do
  echo "ERROR cannot reconcile $namespace/web"
  printf 'java.io.IOException: disk full\n\tat a.B.c(B.java:1)\n\tat a.B.d(B.java:2)\n'
done
echo "INFO done"
exec sleep 600
