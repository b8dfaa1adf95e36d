apiVersion: v1
kind: ConfigMap
metadata: {name: held, finalizers: [example.com/hold]}
