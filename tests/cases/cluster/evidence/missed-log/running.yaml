status:
  phase: Running
  containerStatuses:
  - {name: driver, image: i, state: {running: {}}}
