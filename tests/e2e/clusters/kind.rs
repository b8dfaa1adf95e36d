//! What kerf asks of `kind` and of the container engine. Scripts stand in for those programs.

use super::clusters;
use crate::support::{Kerf, Scratch, plane};

fn on_kind(scratch: &Scratch, words: &str) -> Kerf {
    scratch
        .kerf(["test", "--on", "kind", "--fast-namespace-deletion"])
        .args(words.split(' '))
        .on_cluster()
        .env("REAL_KUBECONFIG", &plane().kubeconfig)
        .env("KIND_NODE_IMAGE", "node:1")
        .env("KIND_EXPERIMENTAL_PROVIDER", "")
        .path_first(scratch.path("bin"))
}

/// What the programs were asked, after a run that passed.
fn calls(scratch: &Scratch, kerf: Kerf) -> String {
    kerf.run().passes();
    scratch.logged()
}

#[track_caller]
fn assert_has(calls: &str, parts: &[&str]) {
    for part in parts {
        assert!(calls.contains(part), "`{part}` is not in: {calls}");
    }
}

#[test]
fn a_cluster_has_a_private_kubeconfig_and_is_deleted_even_after_a_failure() {
    let scratch = Scratch::with_files("clusters");
    let outcome = on_kind(&scratch, "fails --kind-config usual.yaml").run();
    outcome.fails().says("exit status 1");
    let state = scratch.beside("kerf/state/clusters");
    let kubeconfig = format!("--kubeconfig {}", state.display());
    assert_has(
        &scratch.logged(),
        &[
            &kubeconfig,
            "--image node:1",
            "--config",
            "--wait",
            "delete cluster",
        ],
    );
    assert!(clusters(&scratch).is_empty());
}

#[test]
fn a_cluster_with_no_network_plugin_is_not_waited_for() {
    let scratch = Scratch::with_files("clusters");
    let calls = calls(
        &scratch,
        on_kind(&scratch, "writes --kind-config no-network.yaml"),
    );
    assert!(!calls.contains("--wait"), "{calls}");
}

#[test]
fn a_version_chooses_the_node_image() {
    let scratch = Scratch::with_files("clusters");
    for (version, image) in [
        ("1.35", "--image kindest/node:v1.35.8@sha256:"),
        ("v1.33.4", "--image kindest/node:v1.33.4 "),
    ] {
        let kerf = on_kind(&scratch, "writes --kubernetes").arg(version);
        assert_has(&calls(&scratch, kerf), &[image]);
    }
}

#[test]
fn an_image_that_kind_cannot_take_from_docker_goes_through_an_archive_of_one_platform() {
    let scratch = Scratch::with_files("clusters");
    let calls = calls(
        &scratch,
        on_kind(&scratch, "writes --kind-load built:1,pulled:1"),
    );
    assert_has(
        &calls,
        &[
            "load docker-image built:1",
            "docker save --platform=linux/arm64",
            "layers of pulled:1",
        ],
    );
    assert!(!calls.contains("layers of built:1"), "{calls}");
}

#[test]
fn with_podman_docker_is_not_needed_to_load_an_image() {
    let scratch = Scratch::with_files("clusters");
    let kerf = on_kind(&scratch, "writes --kind-load built:1");
    let calls = calls(&scratch, kerf.env("KIND_EXPERIMENTAL_PROVIDER", "podman"));
    assert_has(
        &calls,
        &["podman save", "load image-archive", "layers of built:1"],
    );
    assert!(!calls.contains("docker"), "{calls}");
}
