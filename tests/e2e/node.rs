//! The simulated node. The tests share one kept cluster that has it, and reach it as a user's shell
//! would after `kerf cluster up`.

use std::sync::LazyLock;

use nix::sys::signal::Signal;

use crate::support::{Kerf, Plane, Scratch};

pub fn simulated_plane() -> &'static Plane {
    static PLANE: LazyLock<Plane> =
        LazyLock::new(|| Plane::start_with(&["--nodes", "simulated"]).unwrap());
    &PLANE
}

fn on_node(scratch: &Scratch, words: &str) -> Kerf {
    scratch
        .kerf(["test", "--timeout-scale", "4"])
        .args(words.split(' '))
        .on_plane(simulated_plane())
}

#[track_caller]
fn passes(folder: &str) {
    let scratch = Scratch::with_files("node");
    let outcome = on_node(&scratch, folder).run().passes();
    outcome.says("1 passed").lacks("warning");
}

#[test]
fn each_fate_gives_the_status_of_a_real_pod() {
    let scratch = Scratch::with_files("node");
    let outcome = on_node(&scratch, "fates --parallel 4").run();
    outcome.passes().says("10 passed in");
}

#[test]
#[ignore = "needs nodes"]
fn kind_real_pods_have_the_statuses_that_the_simulated_node_writes() {
    let scratch = Scratch::with_files("node");
    let outcome = scratch.run("fates --parallel 10 --verbose").passes();
    outcome
        .says("10 passed in")
        .says("the cluster has real nodes")
        .lacks("on a simulated node");
}

#[test]
fn a_fate_holds_for_pods_that_a_controller_makes_later() {
    passes("job");
}

#[test]
fn simulate_returns_once_the_selected_pods_have_met_their_fate() {
    passes("present");
}

#[test]
fn after_delays_a_fate_and_a_later_rule_replaces_it() {
    passes("after");
}

#[test]
fn a_crash_loop_goes_on_until_the_pod_is_told_to_run() {
    passes("restarts");
}

#[test]
fn a_deleted_pod_is_stopped_and_removed() {
    passes("deletion");
}

#[test]
fn a_scheduling_gate_is_honoured() {
    passes("gate");
}

#[test]
fn a_fate_that_a_pod_can_no_longer_meet_gets_a_warning() {
    let scratch = Scratch::with_files("node");
    let outcome = on_node(&scratch, "too-late").run().passes();
    outcome.says("Pod web does not become Failed: it has already ended");
}

#[test]
fn operations_that_need_a_container_fail_at_once_with_the_reason() {
    let scratch = Scratch::with_files("node");
    let mut outcome = on_node(&scratch, "containers --verbose").run().fails();
    for operation in ["logs", "exec", "http", "proxy"] {
        outcome = outcome.says(&format!("`{operation}` needs a real container"));
    }
    outcome.says("Pods on the simulated node have no logs");
}

#[test]
fn every_account_of_a_run_says_that_its_node_was_simulated() {
    let scratch = Scratch::with_files("node");
    for format in ["JSON", "JUNIT-TEST"] {
        on_node(
            &scratch,
            "notices --evidence always --report-name report --report-format",
        )
        .arg(format)
        .env("GITHUB_ACTIONS", "true")
        .env("GITHUB_STEP_SUMMARY", scratch.path("summary.md"))
        .run()
        .passes()
        .says("it requires nodes, and the cluster has only a simulated one")
        .matches("1 passed, 1 skipped in .*, on a simulated node");
    }
    for (file, notice) in [
        ("report.json", r#""nodes": "simulated""#),
        (
            "report.xml",
            r#"<property name="nodes" value="simulated"/>"#,
        ),
        ("summary.md", "on a simulated node"),
        ("kerf-evidence/passes/index.html", "on a simulated node"),
    ] {
        assert!(scratch.read(file).contains(notice), "{file}");
    }
    let merged = scratch.offline("report merge report.xml --output all.xml");
    merged.passes().says("on a simulated node");
}

#[test]
fn the_rules_of_a_run_that_is_killed_do_not_outlive_it() {
    let scratch = Scratch::with_files("node");
    let running = on_node(&scratch, "killed/waits").spawn();
    scratch.await_line("killed/waits/waiting");
    running.signal(Signal::SIGKILL);
    running.wait().was_killed();
    on_node(&scratch, "killed/next").run().passes();
}

/// On a cluster of its own, since a rule of `setup` holds for every namespace.
#[test]
fn a_rule_lasts_as_long_as_its_test_and_one_of_setup_for_the_run() {
    let scratch = Scratch::with_files("node");
    crate::clusters::share_programs(&scratch);
    let outcome = scratch.offline("test lifetime --on local --timeout-scale 4");
    outcome
        .passes()
        .matches("2 passed in .*, on a simulated node");
}
