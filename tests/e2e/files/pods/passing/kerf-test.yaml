apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: passing}
spec:
  timeouts: {apply: 30s, exec: 1m}
  steps:
  - try:
    - apply: {file: ../server.yaml}
    - logs:
        selector: app=web
        matches: '^listening on \d+$'
        outputs: [{name: log, value: ($stdout)}]
    - logs: {name: web, container: main, contains: starting}
    - assert:
        resource:
          ($log): |
            starting
            listening on 8080
    - exec:
        name: web
        command: [cat, /www/index.html]
        check:
          ($stdout): |
            hello
          ($error): null
    - exec:
        selector: app=web
        command: [sh, -c, 'echo no >&2; exit 3']
        check:
          ($stderr): |
            no
          ($error): exit status 3
    - http:
        service: web
        check:
          ($status): 200
          ($body): |
            hello
    - http: {pod: web, port: 8080, path: /absent, check: {($status): 404}}
    - http:
        service: web
        port: 80
        path: /cgi-bin/echo
        method: POST
        body: {a: 1}
        check: {($headers): {x-method: POST}, (json_parse($body)): {a: 1}}
    - proxy:
        apiVersion: v1
        kind: Pod
        name: web
        port: "8080"
        path: /index.html
        outputs: [{name: page, value: ($stdout)}]
    - assert:
        resource:
          ($page): |
            hello
    - podLogs: {name: web}
