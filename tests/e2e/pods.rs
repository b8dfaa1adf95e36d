//! The operations that need a running Pod.

use crate::support::Scratch;

#[test]
#[ignore = "needs nodes"]
fn kind_logs_exec_and_http_reach_a_real_pod() {
    Scratch::with_files("pods")
        .run("passing --verbose --assert-timeout 2m")
        .passes()
        .says("[pod/web/main] listening on 8080");
}

#[test]
#[ignore = "needs nodes"]
fn kind_logs_exec_and_http_fail_when_they_should() {
    let scratch = Scratch::with_files("pods");
    scratch
        .run("failing --assert-timeout 2m")
        .fails()
        .says("does not match after 1s")
        .says("| listening on 8080")
        .says("failed with exit status 1")
        .says("did you mean `main`?")
        .says("was answered with 404")
        .says("at port 9 of web");
    let log = scratch.read("kerf-evidence/failing/logs/web-main.log");
    assert!(log.contains("starting"), "{log}");
}
