//! Signals, sudden death, a closed output and bugs: none may leave anything behind.

use nix::sys::signal::Signal;
use serde_json::json;

use crate::support::{Kerf, Scratch, is_running, map, plane, unique, until};

/// A test that makes a cluster-scoped object and then hangs in a script. Gives that object's path.
fn hanging(scratch: &Scratch, folder: &str, finally: &str) -> String {
    let role = unique("role");
    scratch.spec(folder, format!("
        timeouts: {{apply: 30s, exec: 5m}}
        steps:
        - try:
          - apply: {{resource: {{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {{name: {role}}}}}}}
          - script: {{content: 'echo $KUBECONFIG > kubeconfig; echo $NAMESPACE > namespace; sleep 170 & echo $! > child; wait'}}
          finally:
          - script: {{content: '{finally}'}}
        "));
    format!("/apis/rbac.authorization.k8s.io/v1/clusterroles/{role}")
}

fn namespace_of(scratch: &Scratch, folder: &str) -> String {
    format!(
        "/api/v1/namespaces/{}",
        scratch.await_line(&format!("{folder}/namespace"))
    )
}

#[test]
fn a_signal_stops_scripts_runs_finally_cleans_up_and_reports() {
    for (signal, code) in [
        (Signal::SIGINT, 130),
        (Signal::SIGTERM, 143),
        (Signal::SIGHUP, 129),
    ] {
        let scratch = Scratch::new();
        let role = hanging(&scratch, "a", "echo finally >> $LOG");
        scratch.test("b", "- script: {content: 'echo started >> $LOG'}");
        let running = scratch
            .kerf(
                "test --parallel 1 --fast-namespace-deletion --report-format JUNIT-TEST".split(' '),
            )
            .on_cluster()
            .spawn();
        let child = scratch.await_line("a/child");
        running.signal(signal);
        running.wait().exits(code).says("interrupted");
        assert_eq!(
            (scratch.logged().as_str(), is_running(&child)),
            ("finally", false)
        );
        assert!(
            plane().api.is_deleted(&role) && plane().api.is_deleted(&namespace_of(&scratch, "a"))
        );
        let report = scratch.read("chainsaw-report.xml");
        assert!(
            report.contains("<failure") && report.contains("<skipped"),
            "{report}"
        );
        assert_eq!(std::fs::read_dir(scratch.beside("tmp")).unwrap().count(), 0);
    }
}

#[test]
fn a_hangup_stops_neither_a_run_under_nohup_nor_one_that_is_cleaning_up() {
    let scratch = Scratch::new();
    scratch.test(
        "a",
        "- script: {content: 'kill -s HUP $PPID'}\n- script: {content: 'true'}",
    );
    Kerf::shell(&scratch, "nohup \"$KERF\" test a --fast-namespace-deletion")
        .on_cluster()
        .run()
        .passes();

    let role = hanging(&scratch, "b", "kill -s HUP $PPID; echo finally >> $LOG");
    let running = scratch
        .kerf("test b --fast-namespace-deletion".split(' '))
        .on_cluster()
        .spawn();
    scratch.await_line("b/child");
    running.signal(Signal::SIGHUP);
    running.wait().exits(129);
    assert!(scratch.logged() == "finally" && plane().api.is_deleted(&role));
}

#[test]
fn a_second_signal_exits_at_once_and_says_what_is_left() {
    let scratch = Scratch::new();
    let role = hanging(&scratch, "a", "echo $$ > finally; exec sleep 170");
    let running = scratch.kerf(["test"]).on_cluster().spawn();
    scratch.await_line("a/child");
    running.signal(Signal::SIGINT);
    let finally = scratch.await_line("a/finally");
    running.signal(Signal::SIGINT);
    running
        .wait()
        .exits(130)
        .says(role.rsplit('/').next().unwrap())
        .says(&scratch.await_line("a/namespace"))
        .says("kerf sweep");
    until("the script has ended", || !is_running(&finally));
    scratch.kerf(["sweep"]).on_cluster().run().passes();
    assert!(plane().api.get(&role).is_none());
}

#[test]
fn sweep_removes_what_a_dead_run_made_and_nothing_else() {
    let scratch = Scratch::new();
    let roles = ["dead", "replaced", "live"].map(|folder| hanging(&scratch, folder, "true"));
    let dead = scratch
        .kerf("test dead replaced --parallel 2".split(' '))
        .on_cluster()
        .spawn();
    let live = scratch
        .kerf("test live --fast-namespace-deletion".split(' '))
        .on_cluster()
        .spawn();
    let children =
        ["dead", "replaced", "live"].map(|folder| scratch.await_line(&format!("{folder}/child")));
    dead.signal(Signal::SIGKILL);
    dead.wait().was_killed();
    until("the dead run's scripts have ended", || {
        !is_running(&children[0]) && !is_running(&children[1])
    });
    let api = &plane().api;
    let (collection, name) = roles[1].rsplit_once('/').unwrap();
    assert!(
        api.get(&roles[0]).unwrap()["metadata"]
            .get("labels")
            .is_none()
    );
    api.delete(&roles[1]);
    api.create(collection, &json!({"metadata": {"name": name}}));

    scratch
        .kerf(["sweep", "--dry-run"])
        .on_cluster()
        .run()
        .passes()
        .says("Would remove ClusterRole");
    assert!(!api.is_deleted(&roles[0]));
    scratch
        .kerf(["sweep"])
        .on_cluster()
        .run()
        .passes()
        .says("Removed Namespace");
    assert!(api.get(&roles[0]).is_none() && api.get(&namespace_of(&scratch, "dead")).is_none());
    assert!(
        !api.is_deleted(&roles[1])
            && !api.is_deleted(&roles[2])
            && !api.is_deleted(&namespace_of(&scratch, "live"))
    );
    assert!(!std::path::Path::new(&scratch.await_line("dead/kubeconfig")).exists());
    scratch
        .kerf(["sweep"])
        .on_cluster()
        .run()
        .passes()
        .says("Nothing was left");
    live.signal(Signal::SIGTERM);
    live.wait().exits(143);
    api.delete(&roles[1]);
}

#[test]
fn a_closed_output_or_a_lost_report_stops_neither_cleanup_nor_the_other_reports() {
    let scratch = Scratch::new();
    let namespace = plane().api.namespace();
    for name in ["a", "b", "c"] {
        scratch.test(
            name,
            format!(
                "- apply: {{resource: {}}}\n- script: {{content: 'true'}}",
                map(name, "")
            ),
        );
    }
    let command = format!(
        "$KERF test --parallel 1 --namespace {} --report-format JSON,JUNIT-TEST",
        namespace.name
    );
    Kerf::shell(&scratch, &format!("({command}; echo $? > status) | true"))
        .on_cluster()
        .run()
        .passes();
    assert_eq!(scratch.await_line("status"), "0");
    assert!(
        scratch.read("chainsaw-report.xml").contains(r#"tests="3""#)
            && plane().api.is_deleted(&namespace.path("configmaps/c"))
    );

    std::fs::create_dir(scratch.path("other.json")).unwrap();
    Kerf::shell(&scratch, &format!("{command} --report-name other"))
        .on_cluster()
        .run()
        .fails()
        .says("cannot write the report other.json");
    assert!(scratch.read("other.xml").contains(r#"tests="3""#));
}

#[test]
fn a_finalizer_that_blocks_cleanup_is_named() {
    let scratch = Scratch::new();
    let namespace = plane().api.namespace();
    let held =
        "{apiVersion: v1, kind: ConfigMap, metadata: {name: held, finalizers: [example.com/hold]}}";
    scratch.test(
        "stuck",
        format!(
            "- apply: {{resource: {}}}\n- apply: {{resource: {held}}}",
            map("free", "")
        ),
    );
    let outcome = scratch
        .run(&format!(
            "--namespace {} --cleanup-timeout 1s --report-format JUNIT-TEST",
            namespace.name
        ))
        .fails();
    outcome
        .says("cleanup failed")
        .says("ConfigMap held is still there after 1s: the finalizer example.com/hold holds it");
    assert!(
        scratch
            .read("chainsaw-report.xml")
            .contains("cleanup failed")
            && plane()
                .api
                .get(&namespace.path("configmaps/free"))
                .is_none()
    );
    plane().api.patch(
        &namespace.path("configmaps/held"),
        &json!({"metadata": {"finalizers": null}}),
    );
}

#[test]
#[cfg(debug_assertions)]
fn a_panic_fails_one_test_which_is_still_cleaned_up() {
    let scratch = Scratch::new();
    let namespace = plane().api.namespace();
    scratch.test(
        "a",
        format!(
            "- apply: {{resource: {}}}\n- {{description: here, sleep: {{duration: 1ms}}}}",
            map("a", "")
        ),
    );
    scratch.test("b", "- sleep: {duration: 1ms}");
    let kerf = scratch
        .kerf(["test", "--parallel", "1", "--namespace", &namespace.name])
        .env("KERF_PANIC_AT", "here");
    kerf.on_cluster()
        .run()
        .exits(1)
        .says("a bug in kerf stopped this test")
        .says("1 passed, 1 failed");
    assert!(plane().api.get(&namespace.path("configmaps/a")).is_none());
}
