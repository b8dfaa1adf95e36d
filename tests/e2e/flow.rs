//! `--watch`, which needs a signal to end. The rest of a run's flow is tested in `tests/cases`.

use nix::sys::signal::Signal;

use crate::support::{Scratch, until};

#[test]
fn watch_runs_again_only_the_tests_whose_files_change() {
    const IDLE: &str = "watching for changes";
    let scratch = Scratch::with_files("watch");
    let mut running = scratch
        .kerf("test --no-cluster --watch --parallel 1".split(' '))
        .spawn();
    running.await_output(IDLE);

    scratch.bytes("b/kerf-test.yaml", scratch.read("edits/misspelt.yaml"));
    running.await_output("did you mean `script`?");

    scratch.bytes("b/kerf-test.yaml", scratch.read("edits/mended.yaml"));
    until("it has run again", || {
        running.output().matches(IDLE).count() == 2
    });

    running.signal(Signal::SIGINT);
    running.wait().exits(130);
    assert_eq!(scratch.logged(), "a b changed");
}
