//! Nothing is left, and nothing of another's is deleted, when answers are late or lost.

use std::time::Duration;

use nix::sys::signal::Signal;
use serde_json::json;

use crate::support::{Fault, Kerf, Namespace, Proxy, Scratch, plane, until};

fn test_in(namespace: &Namespace, scratch: &Scratch, proxy: &Proxy) -> Kerf {
    let flags = [
        "test",
        "--evidence",
        "never",
        "--namespace",
        &namespace.name,
    ];
    scratch.kerf(flags).with_kubeconfig(&proxy.kubeconfig)
}

#[test]
fn a_create_that_lands_after_its_timeout_is_not_forgotten() {
    let scratch = Scratch::with_files("one-create");
    let namespace = plane().api.namespace();
    let proxy = Proxy::start(&scratch, |seen| match seen.method.as_str() {
        "POST" => Fault::Delay(Duration::from_secs(4)),
        _ => Fault::None,
    });
    test_in(&namespace, &scratch, &proxy).run().fails();
    assert!(proxy.count("DELETE", "configmaps/a") > 0);
    assert!(plane().api.get(&namespace.path("configmaps/a")).is_none());
}

#[test]
fn a_create_that_has_not_landed_by_the_end_is_left_to_sweep() {
    let scratch = Scratch::with_files("one-create");
    let namespace = plane().api.namespace();
    let proxy = Proxy::start(&scratch, |seen| match seen.method.as_str() {
        "POST" => Fault::Hang,
        _ => Fault::None,
    });
    test_in(&namespace, &scratch, &proxy)
        .args(["--cleanup-timeout", "1s"])
        .run()
        .fails()
        .says("these may be left in the cluster");
    let sweep = || {
        let kerf = scratch.kerf(["sweep"]).with_kubeconfig(&proxy.kubeconfig);
        kerf.run().passes()
    };
    sweep().says("may still be on its way");

    // The request that the proxy held now reaches the server.
    let held = proxy.seen().into_iter().find(|seen| seen.method == "POST");
    let object = json!({"metadata": {"name": "a"}, "data": {"a": "b"}});
    plane().api.create(&held.unwrap().path, &object);
    sweep().says("Removed ConfigMap a");
}

#[test]
fn a_repeated_delete_spares_the_object_that_has_taken_the_name() {
    let scratch = Scratch::with_files("one-delete");
    let namespace = plane().api.namespace();
    let collection = namespace.path("configmaps");
    let object = json!({"metadata": {"name": "a"}});
    plane().api.create(&collection, &object);
    let (replaced, is_replaced) = std::sync::mpsc::channel();
    let mut fault = Fault::LoseReply;
    let proxy = Proxy::start(&scratch, move |seen| {
        if seen.method != "DELETE" {
            return Fault::None;
        }
        // The first goes through, and the repeats are held back until the name is taken again.
        if is_replaced.try_recv().is_ok() {
            fault = Fault::None;
        }
        let now = fault.clone();
        if matches!(now, Fault::LoseReply) {
            fault = Fault::Reset;
        }
        now
    });
    let running = test_in(&namespace, &scratch, &proxy).spawn();
    let path = namespace.path("configmaps/a");
    until("the first object is gone", || {
        plane().api.get(&path).is_none()
    });
    plane().api.create(&collection, &object);
    replaced.send(()).unwrap();
    running.wait().passes();
    assert!(plane().api.get(&path).is_some());
}

#[test]
fn under_watch_each_run_has_a_journal_of_its_own() {
    let scratch = Scratch::with_files("one-create");
    let namespace = plane().api.namespace();
    let proxy = Proxy::start(&scratch, |seen| {
        if seen.is("DELETE", "configmaps/a") {
            Fault::Status(403)
        } else {
            Fault::None
        }
    });
    let mut running = test_in(&namespace, &scratch, &proxy)
        .args(["--watch", "--cleanup-timeout", "2s"])
        .spawn();
    running.await_output("these may be left in the cluster");
    running.await_output("watching for changes");

    let second = scratch
        .read("a/kerf-test.yaml")
        .replace("{name: a}}", "{name: b}}");
    scratch.bytes("a/kerf-test.yaml", second);
    running.await_output("1 passed");
    running.signal(Signal::SIGINT);
    running.wait();
    let sweep = scratch.kerf(["sweep", "--dry-run"]).on_cluster();
    sweep.run().passes().says("Would remove ConfigMap a");
}

#[test]
#[cfg(debug_assertions)]
fn a_panic_fails_one_test_which_is_still_cleaned_up() {
    let scratch = Scratch::with_files("panic");
    let namespace = plane().api.namespace();
    scratch
        .kerf(["test", "--parallel", "1", "--namespace", &namespace.name])
        .env("KERF_PANIC_AT", "here")
        .on_cluster()
        .run()
        .exits(1)
        .says("a bug in kerf stopped this test")
        .says("1 passed, 1 failed");
    assert!(plane().api.get(&namespace.path("configmaps/a")).is_none());
}
