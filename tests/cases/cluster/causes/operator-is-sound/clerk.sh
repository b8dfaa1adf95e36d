echo "INFO watching $WATCHED: done"
exec sleep 600
