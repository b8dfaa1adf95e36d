apiVersion: v1
kind: Pod
metadata: {name: subject}
spec: >-
  (merge({restartPolicy: 'Never', terminationGracePeriodSeconds: `1`},
  {containers: [merge({name: 'main', image: 'busybox:1.36'}, $container)]},
  $pod))
