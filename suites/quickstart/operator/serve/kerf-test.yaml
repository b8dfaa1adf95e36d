apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: serve}
spec:
  description: A Site is Serving for as long as one of its Pods is ready.
  requires: {controllers: true}
  if: ($nodes != 'none')
  steps:
  - name: serves
    try:
    - apply:
        resource: {apiVersion: example.com/v1, kind: Site, metadata: {name: blog}, spec: {page: Hello, replicas: 1}}
    - assert:
        timeout: 2m
        resource: {apiVersion: example.com/v1, kind: Site, metadata: {name: blog}, status: {phase: Serving}}
    - if: ($nodes == 'real')
      http: {service: blog, check: {($body): Hello}}

  - name: notices-a-crash
    if: ($nodes == 'simulated')
    try:
    - simulate: {selector: example.com/site=blog, becomes: CrashLoopBackOff}
    - assert:
        resource: {apiVersion: example.com/v1, kind: Site, metadata: {name: blog}, status: {phase: Published}}
