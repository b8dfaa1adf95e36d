//! Apache's suite, against its recordings. `.ci/kind` and `.ci/operators` run the suites that need
//! nodes.

use std::sync::Mutex;

use crate::support::{Outcome, Scratch, in_repository};

/// One run at a time, since each installs the suite's definitions and plays the operator for them.
fn run_apaches_suite(flags: &[&str]) -> Outcome {
    static TURN: Mutex<()> = Mutex::new(());
    let _turn = TURN.lock();
    let scratch = Scratch::new();
    scratch
        .kerf("test --strict --parallel 4 --cleanup-timeout 3m".split(' '))
        .args(flags)
        .arg(in_repository("suites/spark/apache"))
        .on_cluster()
        .run()
}

#[test]
fn apaches_suite_passes() {
    run_apaches_suite(&[]).passes().says("8 passed");
}

#[test]
fn apaches_suite_catches_a_workload_that_should_not_be() {
    let fault = "--set=fault=workload-without-queue";
    run_apaches_suite(&[fault, "--include-test-regex=chainsaw/unqueued"])
        .fails()
        .says("0 passed, 2 failed")
        .says("Workload sparkapplication-pi matched what must never be there")
        .says("Workload sparkcluster-qa matched");
}
