//! A history is whole or says that it is not: across outages, and where kinds have etcds of their
//! own.

use std::sync::LazyLock;

use serde_json::json;

use crate::support::{Fault, Kerf, Namespace, Plane, Proxy, Scratch, Seen, plane, unique, until};

fn through(scratch: &Scratch, proxy: &Proxy, namespace: &Namespace) -> Kerf {
    scratch
        .kerf(["test", "--namespace", &namespace.name])
        .with_kubeconfig(&proxy.kubeconfig)
        .env("DIRECT", &plane().kubeconfig)
}

/// The server is down for as long as a script keeps the file `outage`. At other times `rule` holds.
fn with_outage(scratch: &Scratch, mut rule: impl FnMut(&Seen) -> Fault + Send + 'static) -> Proxy {
    let outage = scratch.path("outage");
    Proxy::start(scratch, move |seen| {
        if outage.exists() {
            Fault::Status(503)
        } else {
            rule(seen)
        }
    })
}

#[test]
fn never_sees_a_kind_that_was_installed_during_an_outage() {
    let scratch = Scratch::with_files("history/installed-in-an-outage");
    let name = unique("late");
    scratch.fill("__UNIQUE__", &name);
    let proxy = with_outage(&scratch, |_| Fault::None);
    let outcome = through(&scratch, &proxy, &plane().api.namespace()).run();
    let definitions = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";
    let definition = format!("{definitions}/widgets.{name}.example.com");
    plane().api.delete(&definition);
    // Other tests may have made the stretch too long to read back.
    outcome
        .fails()
        .matches("Widget forbidden matched what must never be there|undecided: the recording");
}

#[test]
fn never_is_undecided_when_its_kind_is_removed_while_its_watch_is_silent() {
    let scratch = Scratch::with_files("history/removed-unseen");
    let name = unique("gone");
    scratch.fill("__UNIQUE__", &name);
    plane().api.define(&format!("{name}.example.com"), "Widget");
    let proxy = with_outage(&scratch, |seen| {
        if seen.is("GET", "widgets?watch=") {
            Fault::Silence
        } else {
            Fault::None
        }
    });
    through(&scratch, &proxy, &plane().api.namespace())
        .args(["--assert-timeout", "1s"])
        .run()
        .fails()
        .says("undecided");
}

#[test]
fn a_never_on_a_quiet_kind_closes_with_no_second_watch() {
    let scratch = Scratch::with_files("history/quiet");
    // Other tests may write so much meanwhile that waiting for a bookmark is the cheaper way.
    until("lists confirm that nothing happened", || {
        let proxy = Proxy::start(&scratch, |_| Fault::None);
        let namespace = plane().api.namespace();
        through(&scratch, &proxy, &namespace).run().passes();
        proxy.count("GET", "configmaps?watch=") == 1
            && proxy.count("GET", "resourceVersionMatch=Exact") > 1
    });
}

#[test]
fn a_transition_sees_an_object_that_came_and_went_while_its_watch_was_silent() {
    let scratch = Scratch::with_files("history/made-anew");
    let mut silence = Some(Fault::Silence);
    let proxy = Proxy::start(&scratch, move |seen| {
        let fault = silence.take_if(|_| seen.is("GET", "configmaps?watch="));
        fault.unwrap_or(Fault::None)
    });
    let namespace = plane().api.namespace();
    through(&scratch, &proxy, &namespace).run().passes();
}

/// A second control plane, which keeps one kind in an etcd whose revisions are lower.
struct SecondStore {
    scratch: Scratch,
    namespace: Namespace,
    proxy: Proxy,
}

static SECOND_PLANE: LazyLock<Plane> = LazyLock::new(|| Plane::start().unwrap());

impl SecondStore {
    /// The user has no right to read APIServices.
    fn for_kind(files: &str, plural: &'static str) -> Self {
        let first = &plane().api;
        let second = &SECOND_PLANE.api;
        let namespace = first.namespace();
        let twin = json!({"metadata": {"name": namespace.name}});
        second.create("/api/v1/namespaces", &twin);
        let own = format!("/api/v1/namespaces/{}", namespace.name);
        let maps = namespace.path("configmaps");
        while first.revision(&maps) < second.revision(&maps) + 50 {
            first.patch(
                &own,
                &json!({"metadata": {"labels": {"tick": unique("t")}}}),
            );
        }
        let scratch = Scratch::with_files(files);
        scratch.fill("__NAMESPACE__", &namespace.name);
        let proxy = Proxy::start(&scratch, move |seen| {
            if seen.path.contains(plural) {
                Fault::Divert(second.clone())
            } else if seen.path.contains("/apiservices/") {
                Fault::Status(403)
            } else {
                Fault::None
            }
        });
        Self {
            scratch,
            namespace,
            proxy,
        }
    }

    fn kerf(&self) -> Kerf {
        through(&self.scratch, &self.proxy, &self.namespace).env("EVENTS", &SECOND_PLANE.kubeconfig)
    }
}

#[test]
fn never_sees_events_that_have_an_etcd_of_their_own() {
    let store = SecondStore::for_kind("history/late-tree", "/events");
    let outcome = store.kerf().run();
    outcome.fails().says("Event trouble was created");
}

#[test]
fn evidence_has_events_that_have_an_etcd_of_their_own() {
    let store = SecondStore::for_kind("history/failing", "/events");
    store.kerf().run().fails();
    let files = walkdir::WalkDir::new(store.scratch.path("kerf-evidence"));
    let mut paths = files.into_iter().map(|entry| entry.unwrap().into_path());
    let events = paths.find(|path| path.ends_with("event.jsonl")).unwrap();
    assert!(store.scratch.read(events).contains("FailedCreate"));
}

#[test]
fn revisions_of_two_stores_are_not_compared_by_a_user_who_cannot_read_api_services() {
    let store = SecondStore::for_kind("history/two-stores", "/leases");
    store.kerf().run().fails().says("ConfigMap first");
}
