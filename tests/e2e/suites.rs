//! The shipped suites that need no nodes, in their sound and faulty forms. `.ci/kind` runs the
//! others.

use crate::support::{Scratch, in_repository};

#[test]
fn apaches_suite_passes_and_catches_a_workload_that_should_not_be() {
    let scratch = Scratch::new();
    let run = |flags: &str| {
        scratch
            .kerf(["test", "--strict", "--parallel", "4"])
            .args(flags.split(' '))
            .arg(in_repository("suites/spark/apache"))
            .on_cluster()
            .run()
    };
    run("--cleanup-timeout 3m").passes().says("8 passed");
    let faulty = run("--cleanup-timeout 3m --set fault=workload-without-queue --include-test-regex chainsaw/unqueued")
        .fails()
        .says("0 passed, 2 failed");
    faulty
        .says("Workload sparkapplication-pi matched what must never be there")
        .says("Workload sparkcluster-qa matched");
}

#[test]
fn the_quickstart_fails_as_its_comments_say() {
    let scratch = Scratch::new();
    let flags = "test --fast-namespace-deletion --only job --set suspend=false".split(' ');
    scratch
        .kerf(flags)
        .arg(in_repository("suites/quickstart"))
        .on_cluster()
        .run()
        .fails()
        .says("matched what must never be there");
}
