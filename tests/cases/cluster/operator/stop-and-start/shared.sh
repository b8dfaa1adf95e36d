trap 'echo asked to go >>"$LOG"; exit' TERM
sleep 600 &
echo $! >>children
echo started >>"$LOG"
echo started
wait
