//! The quick removal of namespaces on a control plane that kerf started.

use std::path::Path;

use serde_json::Value;

use crate::node::simulated_plane;
use crate::support::Scratch;

/// Runs the test `plain`, and says whether Kubernetes' controller emptied its namespace. It leaves
/// conditions in the Namespace's last version, and kerf leaves none.
fn was_left_to_the_controller(scratch: &Scratch, kubeconfig: &Path) -> bool {
    let api = &simulated_plane().api;
    let before = api.get("/api/v1/namespaces").unwrap();
    let kerf = scratch.kerf(["test", "plain", "--timeout-scale", "4"]);
    let kerf = kerf
        .on_plane(simulated_plane())
        .env("KUBECONFIG", kubeconfig);
    kerf.run().passes();

    let changes = format!(
        "kubectl get --raw '/api/v1/namespaces?watch=1&timeoutSeconds=1&resourceVersion={}&fieldSelector=metadata.name={}'",
        before["metadata"]["resourceVersion"].as_str().unwrap(),
        scratch.await_line("plain/namespace"),
    );
    let kubectl = crate::support::Kerf::shell(scratch, &changes).on_plane(simulated_plane());
    let events = kubectl.run().passes().stdout;
    let last: Value = serde_json::from_str(events.lines().last().unwrap()).unwrap();
    assert_eq!(last["type"], "DELETED");
    !last["object"]["status"]["conditions"].is_null()
}

#[test]
fn kerf_removes_a_namespace_itself_on_a_cluster_that_it_keeps() {
    let scratch = Scratch::with_files("namespaces");
    assert!(!was_left_to_the_controller(
        &scratch,
        &simulated_plane().kubeconfig
    ));
}

#[test]
fn any_other_cluster_is_left_to_its_controller() {
    let scratch = Scratch::with_files("namespaces");
    let own = std::fs::read_to_string(&simulated_plane().kubeconfig).unwrap();
    scratch.bytes("kubeconfig", own.replace("kerf-local-", "staging-"));
    assert!(was_left_to_the_controller(
        &scratch,
        &scratch.path("kubeconfig")
    ));
}

#[test]
fn nothing_of_a_removed_namespace_stays_in_the_cluster() {
    let scratch = Scratch::with_files("namespaces");
    let kerf = scratch.kerf(["test", "emptied", "--timeout-scale", "4"]);
    kerf.on_plane(simulated_plane()).run().passes();
    let api = &simulated_plane().api;
    let namespace = scratch.await_line("emptied/namespace");
    assert_eq!(api.get(&format!("/api/v1/namespaces/{namespace}")), None);
    for (root, plurals) in [
        (
            "/api/v1",
            "configmaps serviceaccounts services endpoints pods events",
        ),
        ("/apis/apps/v1", "deployments replicasets"),
        ("/apis/discovery.k8s.io/v1", "endpointslices"),
        ("/apis/emptied.example.com/v1", "notes"),
    ] {
        for plural in plurals.split(' ') {
            let left = api.list(&format!("{root}/namespaces/{namespace}/{plural}"));
            assert_eq!(left, Vec::<Value>::new(), "{plural}");
        }
    }
}

#[test]
fn a_finalizer_that_holds_an_object_still_fails_the_cleanup() {
    let scratch = Scratch::with_files("namespaces");
    let kerf = scratch.kerf([
        "test",
        "held",
        "--cleanup-timeout",
        "3s",
        "--apply-timeout",
        "30s",
    ]);
    let outcome = kerf.on_plane(simulated_plane()).run().fails();
    outcome.says("is still there after 3s");
    let namespace = scratch.await_line("held/namespace");
    let api = &simulated_plane().api;
    assert!(
        api.get(&format!("/api/v1/namespaces/{namespace}"))
            .is_some()
    );
}
