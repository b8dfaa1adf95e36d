//! The operations that need a running Pod.

use crate::support::Scratch;

const SERVER: &str = r#"
- apply:
    resource:
      apiVersion: v1
      kind: Pod
      metadata: {name: web, labels: {app: web}}
      spec:
        terminationGracePeriodSeconds: 0
        containers:
        - name: main
          image: busybox:1.36
          ports: [{name: web, containerPort: 8080}]
          command:
          - sh
          - -c
          - |
            mkdir -p /www/cgi-bin && echo hello > /www/index.html
            printf '#!/bin/sh\necho "X-Method: $REQUEST_METHOD"; echo; cat' > /www/cgi-bin/echo && chmod +x /www/cgi-bin/echo
            echo starting; sleep 1; echo "listening on 8080"; exec httpd -f -p 8080 -h /www
- apply: {resource: {apiVersion: v1, kind: Service, metadata: {name: web}, spec: {selector: {app: web}, ports: [{port: 80, targetPort: web}]}}}
"#;

#[test]
#[ignore = "needs nodes"]
fn kind_logs_exec_and_http_reach_a_real_pod() {
    let scratch = Scratch::new();
    scratch.test("a", SERVER.to_owned() + r#"
- logs: {selector: app=web, matches: '^listening on \d+$', outputs: [{name: log, value: ($stdout)}]}
- logs: {name: web, container: main, contains: starting}
- assert: {resource: {($log): "starting\nlistening on 8080\n"}}
- exec: {name: web, command: [cat, /www/index.html], check: {($stdout): "hello\n", ($error): null}}
- exec: {selector: app=web, command: [sh, -c, 'echo no >&2; exit 3'], check: {($stderr): "no\n", ($error): exit status 3}}
- http: {service: web, check: {($status): 200, ($body): "hello\n"}}
- http: {pod: web, port: 8080, path: /absent, check: {($status): 404}}
- http: {service: web, port: 80, path: /cgi-bin/echo, method: POST, body: {a: 1}, check: {($headers): {x-method: POST}, (json_parse($body)): {a: 1}}}
- proxy: {apiVersion: v1, kind: Pod, name: web, port: "8080", path: /index.html, outputs: [{name: page, value: ($stdout)}]}
- assert: {resource: {($page): "hello\n"}}
- podLogs: {name: web}
"#);
    scratch
        .run("--verbose --assert-timeout 2m")
        .passes()
        .says("[pod/web/main] listening on 8080");
}

#[test]
#[ignore = "needs nodes"]
fn kind_logs_exec_and_http_fail_when_they_should() {
    let scratch = Scratch::new();
    scratch.test(
        "a",
        SERVER.to_owned()
            + "
- logs: {name: web, contains: listening}
- {continueOnError: true, logs: {timeout: 1s, name: web, contains: absent}}
- {continueOnError: true, exec: {name: web, command: ['false']}}
- {continueOnError: true, exec: {name: web, container: mian, command: ['true']}}
- {continueOnError: true, http: {service: web, path: /absent}}
- {continueOnError: true, http: {timeout: 1s, pod: web, port: 9, check: {($status): {}}}}
",
    );
    let outcome = scratch
        .run("--assert-timeout 2m")
        .fails()
        .says("does not match after 1s")
        .says("| listening on 8080");
    outcome
        .says("failed with exit status 1")
        .says("did you mean `main`?")
        .says("was answered with 404")
        .says("at port 9 of web");
    assert!(
        scratch
            .read("kerf-evidence/a/logs/web-main.log")
            .contains("starting")
    );
}
