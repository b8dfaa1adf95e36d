echo started
until rm now 2>/dev/null; do sleep 0.05; done
echo "panic: nil map"
exit 2
