//! The clusters that kerf makes.

mod kind;
mod programs;
mod tutorial;

use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use nix::sys::signal::Signal;

use crate::support::{Plane, Scratch, in_repository, plane, until};

/// Lets kerf use the programs that the tests have installed once.
pub fn share_programs(scratch: &Scratch) {
    plane();
    std::os::unix::fs::symlink(Plane::cache(), scratch.beside("kerf/cache")).unwrap();
}

fn scratch() -> Scratch {
    let scratch = Scratch::with_files("clusters");
    share_programs(&scratch);
    scratch
}

/// The command lines of the processes that run in this scratch folder's state. Only Linux tells.
fn processes(scratch: &Scratch) -> Vec<String> {
    let state = scratch.beside("kerf/state");
    let all = std::fs::read_dir("/proc").into_iter().flatten().flatten();
    all.map(|entry| entry.path())
        .filter(|process| {
            process
                .join("cwd")
                .read_link()
                .is_ok_and(|cwd| cwd.starts_with(&state))
        })
        .filter_map(|process| std::fs::read_to_string(process.join("cmdline")).ok())
        .collect()
}

fn clusters(scratch: &Scratch) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(scratch.beside("kerf/state/clusters")).unwrap();
    entries
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.is_dir())
        .collect()
}

#[test]
fn the_quickstart_passes_on_a_local_control_plane_that_is_gone_afterwards() {
    let scratch = scratch();
    scratch
        .kerf(["test", "--on", "local", "--timeout-scale", "4"])
        .arg(in_repository("suites/quickstart"))
        .run()
        .passes()
        .says("6 passed, 1 skipped");
    assert_eq!(processes(&scratch), Vec::<String>::new());
    assert_eq!(clusters(&scratch), Vec::<PathBuf>::new());
    assert!(!scratch.beside("home/.kube/config").exists());
}

#[test]
#[cfg(target_os = "linux")]
fn a_local_control_plane_lets_no_stranger_in_and_dies_with_kerf() {
    let scratch = scratch();
    let running = scratch
        .kerf("test waits --on local --nodes simulated".split(' '))
        .spawn();
    scratch.await_line("waits/waiting");
    let mode = clusters(&scratch)[0]
        .metadata()
        .unwrap()
        .permissions()
        .mode();
    assert_eq!(mode & 0o077, 0);
    let lines = processes(&scratch).join("\n");
    for part in [
        "--client-cert-auth",
        "--peer-client-cert-auth",
        "--anonymous-auth=false",
        "simulate-node",
    ] {
        assert!(lines.contains(part), "{part} is not in:\n{lines}");
    }
    for part in ["http://", "0.0.0.0"] {
        assert!(!lines.contains(part), "{part} is in:\n{lines}");
    }

    running.signal(Signal::SIGKILL);
    running.wait().was_killed();
    until("its servers are gone", || processes(&scratch).is_empty());
    until("its keys are gone", || clusters(&scratch).is_empty());
}

#[test]
#[cfg(target_os = "linux")]
fn a_local_control_plane_ends_with_its_run_even_if_its_logs_were_removed() {
    let scratch = scratch();
    scratch.test(
        "tidies",
        "- script: {content: rm -r $KERF_HOME/state/clusters/*/*.log}",
    );
    scratch
        .offline("test tidies --on local --namespace default")
        .passes();
    assert_eq!(processes(&scratch), Vec::<String>::new());
}

#[test]
fn a_kept_cluster_is_reused_until_it_is_taken_down() {
    let scratch = scratch();
    let command = "test once --on local --keep-cluster --namespace default";
    // All is run before anything is judged, so that a failure leaves no cluster behind.
    let first = scratch.offline(command);
    let second = scratch.offline(command);
    let list = scratch.offline("cluster list");
    let down = scratch.offline("cluster down");

    first.passes();
    second.fails().says("reusing").says("already exists");
    list.passes().matches("local +running");
    down.passes();
    until("it has stopped", || processes(&scratch).is_empty());
}

#[test]
fn only_a_cluster_that_kerf_made_can_be_taken_down() {
    let outcome = Scratch::new().offline("cluster down theirs").fails();
    outcome.says("kerf has made no cluster called `theirs`");
}
