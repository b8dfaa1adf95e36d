//! Signals and sudden death: neither may leave anything behind.

use nix::sys::signal::Signal;
use serde_json::json;
use tokio::signal::unix::{SignalKind, signal};

use crate::support::{Kerf, Scratch, is_running, plane, unique, until};

const ROLES: &str = "/apis/rbac.authorization.k8s.io/v1/clusterroles";

/// Tests that each make a ClusterRole, and then hang in a script.
struct Hanging {
    scratch: Scratch,
    prefix: String,
}

impl Hanging {
    fn new() -> Self {
        let scratch = Scratch::with_files("hanging");
        let prefix = unique("role");
        scratch.fill("__UNIQUE__", &prefix);
        Self { scratch, prefix }
    }

    fn kerf(&self, words: &str) -> Kerf {
        self.scratch.kerf(words.split(' ')).on_cluster()
    }

    /// Waits until the test hangs, and gives the id of its script's child.
    fn await_child(&self, test: &str) -> String {
        self.scratch.await_line(&format!("{test}/child"))
    }

    fn role_name(&self, test: &str) -> String {
        format!("{}-{test}", self.prefix)
    }

    fn role(&self, test: &str) -> String {
        format!("{ROLES}/{}", self.role_name(test))
    }

    fn namespace(&self, test: &str) -> String {
        let name = self.scratch.await_line(&format!("{test}/namespace"));
        format!("/api/v1/namespaces/{name}")
    }
}

/// If the tests run under `nohup`, kerf inherits that and ignores hangups. A child does not inherit
/// a handler, so after this it starts with the default.
fn undo_nohup() {
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let _inside = runtime.enter();
    // Tokio leaves its handler in place for the life of the process.
    drop(signal(SignalKind::hangup()).unwrap());
}

fn stops_tidily_on(signals: &[Signal], code: i32) {
    let tests = Hanging::new();
    let running = tests
        .kerf("test tidy unreached --parallel 1 --fast-namespace-deletion --report-format XML")
        .spawn();
    let child = tests.await_child("tidy");
    for signal in signals {
        running.signal(*signal);
    }
    running.wait().exits(code).says("interrupted");
    assert_eq!(tests.scratch.logged(), "finally");
    assert!(!is_running(&child));
    assert!(plane().api.is_deleted(&tests.role("tidy")));
    assert!(plane().api.is_deleted(&tests.namespace("tidy")));
    let report = tests.scratch.read("chainsaw-report.xml");
    assert!(report.contains("<failure"), "{report}");
    assert!(report.contains("<skipped"), "{report}");
    let temporary = std::fs::read_dir(tests.scratch.beside("tmp")).unwrap();
    assert_eq!(temporary.count(), 0);
}

#[test]
fn an_interrupt_stops_scripts_runs_finally_cleans_up_and_reports() {
    stops_tidily_on(&[Signal::SIGINT], 130);
}

#[test]
fn a_request_to_terminate_stops_the_run_in_the_same_way() {
    stops_tidily_on(&[Signal::SIGTERM], 143);
}

#[test]
fn a_hangup_stops_the_run_in_the_same_way() {
    undo_nohup();
    stops_tidily_on(&[Signal::SIGHUP], 129);
}

/// Two signals of one kind might reach kerf as one, which would prove nothing.
#[test]
fn two_signals_at_once_are_one_request_to_stop() {
    let tests = Hanging::new();
    let running = tests.kerf("test tidy --fast-namespace-deletion").spawn();
    tests.await_child("tidy");
    running.signal(Signal::SIGINT);
    running.signal(Signal::SIGTERM);
    running.wait().says("interrupted");
    assert_eq!(tests.scratch.logged(), "finally");
    assert!(plane().api.is_deleted(&tests.role("tidy")));
}

#[test]
fn a_second_hangup_does_not_stop_the_cleanup() {
    undo_nohup();
    let tests = Hanging::new();
    let running = tests.kerf("test hangup --fast-namespace-deletion").spawn();
    tests.await_child("hangup");
    running.signal(Signal::SIGHUP);
    running.wait().exits(129);
    assert_eq!(tests.scratch.logged(), "finally");
    assert!(plane().api.is_deleted(&tests.role("hangup")));
}

#[test]
fn a_later_signal_exits_at_once_and_says_what_is_left() {
    let tests = Hanging::new();
    let mut running = tests.kerf("test stuck").spawn();
    tests.await_child("stuck");
    running.signal(Signal::SIGINT);
    let finally = tests.scratch.await_line("stuck/finally");
    until("a signal is too late to be the first one's echo", || {
        running.signal(Signal::SIGINT);
        running.child.try_wait().unwrap().is_some()
    });
    running
        .wait()
        .exits(130)
        .says(&tests.role_name("stuck"))
        .says(&tests.scratch.await_line("stuck/namespace"))
        .says("kerf sweep");
    until("the script has ended", || !is_running(&finally));
    tests.kerf("sweep").run().passes();
    assert!(plane().api.get(&tests.role("stuck")).is_none());
}

#[test]
fn sweep_removes_what_a_dead_run_made_and_nothing_else() {
    let tests = Hanging::new();
    let api = &plane().api;
    let dead = tests.kerf("test tidy replaced --parallel 2").spawn();
    let live = tests.kerf("test live --fast-namespace-deletion").spawn();
    let children = ["tidy", "replaced"].map(|test| tests.await_child(test));
    tests.await_child("live");
    dead.signal(Signal::SIGKILL);
    dead.wait().was_killed();
    until("the dead run's scripts have ended", || {
        !children.iter().any(|child| is_running(child))
    });
    let role = api.get(&tests.role("tidy")).unwrap();
    assert!(role["metadata"].get("labels").is_none());
    api.delete(&tests.role("replaced"));
    let replacement = json!({"metadata": {"name": tests.role_name("replaced")}});
    api.create(ROLES, &replacement);

    let dry_run = tests.kerf("sweep --dry-run").run();
    dry_run.passes().says("Would remove ClusterRole");
    assert!(!api.is_deleted(&tests.role("tidy")));

    tests.kerf("sweep").run().passes().says("Removed Namespace");
    assert!(api.get(&tests.role("tidy")).is_none());
    assert!(api.get(&tests.namespace("tidy")).is_none());
    assert!(!api.is_deleted(&tests.role("replaced")));
    assert!(!api.is_deleted(&tests.role("live")));
    assert!(!api.is_deleted(&tests.namespace("live")));
    assert!(
        !tests
            .scratch
            .has(tests.scratch.await_line("tidy/kubeconfig"))
    );
    tests.kerf("sweep").run().passes().says("Nothing was left");

    live.signal(Signal::SIGTERM);
    live.wait().exits(143);
    api.delete(&tests.role("replaced"));
}
