status:
  containerStatuses:
  - name: manager
    image: i
    restartCount: 4
    state: {waiting: {reason: CrashLoopBackOff}}
    lastState: {terminated: {exitCode: 2}}
